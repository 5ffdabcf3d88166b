// JSON that is nested too deeply gets a code and a remedy at every door, and breaks nothing.
import { readFileSync, writeFileSync } from "node:fs";
import { limits } from "../../protocols/limits.js";
import { scripted } from "../adapter/rig.js";
import { forged } from "../replay/forgery.js";
import { connectDap } from "../rigs/dap.js";
import { connectMcp, startMcp } from "../rigs/mcp.js";
import { allEvents } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { request } from "../stack/support.js";

/** The first overflows a walk of ours; the second, JSON.stringify and the parser of settings too. */
const DEPTHS = [1500, 100_000];
const nested = (levels: number) => "[".repeat(levels) + "]".repeat(levels);
const refusal = (code: string) => ({
  code,
  message: expect.stringContaining(`nested more than ${limits.jsonDepth} levels`),
  remedy: expect.stringMatching(/\w/),
});

let stack: Stack;
let program: string;
const launchText = (levels: number) =>
  `{"program":${JSON.stringify(program)},"engine":"traced","adapterArguments":{"a":${nested(levels)}}}`;
const launchArgs = (levels: number) => JSON.parse(launchText(levels));

beforeAll(async () => {
  stack = await startStack({ config: { adapters: { traced: { ...scripted(), trace: true } } } });
  program = stack.temp.write("main.txt", "");
});
afterAll(() => stack.stop());

const post = (path: string, body: string, headers = {}) =>
  request(stack.discovery.httpUrl + path, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body,
  });

const toolCall = (levels: number) =>
  `{"jsonrpc":"2.0","id":77,"method":"tools/call","params":{"name":"debug_launch","arguments":${launchText(levels)}}}`;
const toolError = (text: string) =>
  JSON.parse(JSON.parse(/\{.*"id":77.*/.exec(text)[0]).result.content[0].text).error;

const doors: Record<string, (levels: number) => Promise<unknown>> = {
  "the client library": async (levels) =>
    (await stack.connect()).call("debug_launch", launchArgs(levels)).catch((error) => error),

  async "the shell"(levels) {
    const { stdout } = await stack.run(["call", "debug_launch", "-"], {
      input: launchText(levels),
    });
    return JSON.parse(stdout).error;
  },

  async "MCP on stdio"(levels) {
    const server = stack.spawn(["mcp"]);
    server.child.stdin.write(`${toolCall(levels)}\n`);
    await server.waitFor(/"id":77.*\n/);
    return toolError(server.stdout);
  },

  async "MCP over HTTP"(levels) {
    const { httpUrl, token } = stack.discovery;
    const mcp = await connectMcp(`${httpUrl}/mcp`, token);
    const { body } = await post("/mcp", toolCall(levels), {
      authorization: `Bearer ${token}`,
      accept: "application/json, text/event-stream",
      "mcp-session-id": mcp.transport.sessionId,
    });
    await mcp.close();
    return toolError(body);
  },

  async "the console's API"(levels) {
    const { headers, body } = await post(
      "/api/sign-in",
      JSON.stringify({ token: stack.discovery.token }),
    );
    const answer = await post(
      "/api/call",
      `{"operation":"debug_launch","args":${launchText(levels)}}`,
      {
        cookie: headers["set-cookie"][0].split(";")[0],
        "x-scopebus-key": JSON.parse(body).key,
      },
    );
    return JSON.parse(answer.body).error;
  },
};

describe.each(Object.keys(doors))("%s", (door) => {
  test.each(DEPTHS)("refuses arguments %i levels deep", async (levels) => {
    expect(await doors[door](levels)).toMatchObject(refusal("TOO_LARGE"));
  });
});

test("DAP refuses a launch that is nested too deeply", async () => {
  const editor = await connectDap(stack);
  await editor.initialize();
  await expect(editor.begin("launch", launchArgs(1500))).rejects.toMatchObject({
    code: "TOO_LARGE",
    message: expect.stringContaining("Flatten it"),
  });
  editor.vanish();
});

test("arguments at the limit pass whole through the log to an adapter", async () => {
  const mcp = await startMcp(stack);
  const args = launchArgs(limits.jsonDepth - 2);
  const { sessionId } = await mcp.call("debug_launch", args);
  const { result } = await mcp.call("debug_evaluate", { expression: "launch" });
  expect(JSON.parse(result).a).toEqual(args.adapterArguments.a);
  const [created] = await allEvents(mcp, sessionId, ["session.created"]);
  expect(created.data.launch.adapterArguments).toEqual(args.adapterArguments);
  await mcp.close();
});

test("an adapter's deep answer fails that request alone, with tracing on too", async () => {
  const client = await stack.connect();
  await client.call("debug_launch", launchArgs(1));
  const ask = (levels: number) =>
    client.call("debug_custom_request", { command: "nest", arguments: { levels } });
  await expect(ask(3000)).rejects.toMatchObject(refusal("TOO_LARGE"));
  expect(await ask(limits.jsonDepth)).toEqual({ body: JSON.parse(nested(limits.jsonDepth)) });
});

test("a recording may be exactly as deep as a release could log", async () => {
  const client = await stack.connect();
  const script = stack.temp.write("short.ajs", "var a;");
  await client.call("debug_launch", { program: script, engine: "virtual" });
  const { sessionId } = await client.call("debug_disconnect", {});
  await stack.run(["export", sessionId, "short.scopebus"]);
  const replay = (levels: number) => {
    const file = stack.temp.at(`${levels}.scopebus`);
    const deepen = ([created]) =>
      (created.data.launch.adapterArguments = { a: JSON.parse(nested(levels)) });
    writeFileSync(file, forged(readFileSync(stack.temp.at("short.scopebus")), deepen));
    return client.call("session_replay", { file });
  };
  const opened = await replay(3000);
  expect(await allEvents(client, opened.sessionId, ["session.created"])).toHaveLength(1);
  await expect(replay(4000)).rejects.toMatchObject({
    code: "BAD_FILE",
    message: expect.stringContaining("event 1 is nested too deeply"),
  });
});

describe.each(DEPTHS)("at %i levels", (levels) => {
  test("depth in a source map matters only in the fields that we read", async () => {
    const client = await stack.connect();
    const launch = (fields: string) => {
      stack.temp.write("mapped.js.map", `{"version":3,"mappings":"AAAA",${fields}}`);
      const script = stack.temp.write(
        "mapped.js",
        "var a = 1;\n//# sourceMappingURL=mapped.js.map",
      );
      return client.call("debug_launch", { program: script, engine: "virtual" });
    };
    const sources = `"sources":["mapped.ts"],"sourcesContent":["let a;"]`;
    expect(await launch(`${sources},"x":${nested(levels)}`)).toMatchObject({ state: "paused" });
    await expect(launch(`"sources":${nested(levels)}`)).rejects.toMatchObject({ code: "BAD_FILE" });
  });

  test.each([
    ["bench.json", ["up", "--port", "0", "--config", "bench.json"]],
    [".mcp.json", ["install", "claude-code"]],
    [".vscode/launch.json", ["launch-config"]],
  ])("%s is refused, with the line", async (file, args) => {
    stack.temp.write(
      file,
      `{\n"adapters":{"a":{"command":["a"],"arguments":{"a":${nested(levels)}}}}}`,
    );
    const { code, stderr } = await stack.run(args, {
      env: { SCOPEBUS_HOME: stack.temp.at("home") },
    });
    expect([code, stderr]).toEqual([1, expect.stringMatching(/levels deep on line 2[^]*BAD_FILE/)]);
  });
});
