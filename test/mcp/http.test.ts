import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { join, relative } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { deferred } from "../../protocols/runtime/async.js";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { silentLogger } from "../../protocols/runtime/logger.js";
import { startHttp } from "../../services/http/server.js";
import { mcpOverHttp } from "../../services/mcp/index.js";
import { exposureOf } from "../../services/stack/tls.js";
import { eventually } from "../audit/rig.js";
import { MAIN, Project } from "../programs/project.js";
import { connectMcp, type Mcp } from "../rigs/mcp.js";
import { startStack, type Stack } from "../rigs/stack.js";

let stack: Stack;
let url: string;
const outside = new Project();
const tokens: Record<string, string> = {};
const cleanUps: (() => unknown)[] = [];

beforeAll(async () => {
  stack = await startStack();
  url = `${stack.discovery.httpUrl}/mcp`;
  tokens.ada = await stack.addUser("ada", "operator");
  tokens.bo = await stack.addUser("bo", "viewer");
  stack.temp.write("a.ajs", "var a = 1;\nfor (;;) a++;\n");
});
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));
afterAll(async () => {
  await stack?.stop();
  outside.remove();
});

async function agent(token: string, query = ""): Promise<Mcp<any>> {
  const mcp = await connectMcp(url + query, token);
  cleanUps.push(() => mcp.close());
  return mcp;
}

const clientInfo = { name: "agent", version: "1" };
const INITIALIZE = {
  method: "initialize",
  params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo },
};
const PING = { method: "ping" };
const as = (user: string, id?: string) => ({
  authorization: `Bearer ${tokens[user]}`,
  ...(id && { "mcp-session-id": id }),
});

/** With node:http, because fetch will not send a Host or a length of our choosing. */
async function post(message: object | string, headers: object, to = url) {
  const usual = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const request = httpRequest(to, {
    method: "POST",
    agent: false,
    headers: { ...usual, ...headers },
  });
  request.end(
    typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", id: 1, ...message }),
  );
  const [response] = await once(request, "response");
  request.on("error", () => undefined);
  const body = Buffer.concat(await response.toArray()).toString();
  return {
    status: response.statusCode,
    headers: response.headers,
    body,
    id: response.headers["mcp-session-id"],
  };
}

/** A gateway of the test's own, for limits that a real one takes too long to reach. */
async function gatewayWith(limits: object) {
  const logger = silentLogger;
  const exposure = exposureOf({ host: "127.0.0.1" });
  const server = await startHttp(exposure, [0], logger);
  server.mount("/mcp", () =>
    mcpOverHttp({ url: stack.discovery.natsUrl, roots: [], logger, limits }),
  );
  cleanUps.push(() => server.close());
  return `http://127.0.0.1:${server.port}/mcp`;
}

describe("who is calling", () => {
  test("calls are made, logged and authorised as the token's user", async () => {
    const [ada, bo] = await Promise.all([agent(tokens.ada), agent(tokens.bo)]);
    const { sessionId } = await ada.call("debug_launch", { program: "a.ajs" });
    expect((await bo.call("session_events", { sessionId })).events[0]).toMatchObject({
      actor: "ada",
    });
    await expect(bo.call("debug_evaluate", { sessionId, expression: "a" })).rejects.toMatchObject({
      code: "FORBIDDEN",
    });
    await ada.call("debug_disconnect");
  });

  test("a 401 challenge tells a missing token from a wrong one", async () => {
    const challenge = (more = "") => ({
      status: 401,
      headers: { "www-authenticate": `Bearer realm="scopebus"${more}` },
    });
    expect(await post(INITIALIZE, {})).toMatchObject(challenge());
    const forged = [...tokens.ada.split(".").slice(0, 2), tokens.bo.split(".")[2]].join(".");
    for (const token of ["nonsense", forged]) {
      const refused = await post(INITIALIZE, { authorization: `Bearer ${token}` });
      expect(refused).toMatchObject(challenge(', error="invalid_token"'));
      expect(JSON.parse(refused.body).error.data.code).toBe("UNAUTHENTICATED");
    }
  });

  test("another Host or Origin is refused, even with a good token", async () => {
    expect((await post(INITIALIZE, { ...as("ada"), host: "other.test" })).status).toBe(403);
    expect((await post(INITIALIZE, { ...as("ada"), origin: "http://other.test" })).status).toBe(
      403,
    );
    expect((await post(INITIALIZE, { ...as("ada"), origin: stack.discovery.httpUrl })).status).toBe(
      200,
    );
  });

  test("every request of a connection needs its own user's token", async () => {
    const { id } = await post(INITIALIZE, as("ada"));
    expect((await post(PING, as("bo", id))).status).toBe(403);
    expect((await post(PING, { "mcp-session-id": id })).status).toBe(401);
    expect((await post(PING, as("ada", "unknown"))).status).toBe(404);
    expect((await post(PING, as("ada"))).status).toBe(400);
    expect((await post(PING, as("ada", id))).status).toBe(200);

    expect((await fetch(url, { method: "DELETE", headers: as("ada", id) })).status).toBe(200);
    expect((await post(PING, as("ada", id))).status).toBe(404);
  });

  test("revoking a user ends their connection with its waiting call", async () => {
    tokens.cy = await stack.addUser("cy", "operator");
    const cy = await agent(tokens.cy);
    const { sessionId } = await cy.call("debug_launch", { program: "a.ajs" });
    const begun = deferred();
    const waiting = cy.call(
      "debug_continue",
      { timeoutMs: 600_000 },
      { onprogress: () => begun.resolve() },
    );
    const outcome = waiting.catch((error) => error);
    await begun.promise;
    const admin = await stack.connect();
    await admin.call("user_revoke", { name: "cy" });

    expect(await outcome).toMatchObject({ code: "UNAUTHENTICATED" });
    expect((await post(PING, as("cy", cy.transport.sessionId))).status).toBe(401);
    await admin.call("session_attach", { sessionId, control: true });
    await admin.call("debug_disconnect", {});
  });

  test("the URL may choose toolsets and name the client", async () => {
    const dialogs = await agent(tokens.ada, "?toolsets=dialogs");
    expect((await dialogs.client.listTools()).tools).toHaveLength(4);
    const { sessionId } = await (
      await agent(tokens.ada, "?client=desk")
    ).call("debug_launch", { program: "a.ajs" });
    expect(await (await agent(tokens.ada, "?client=desk")).call("debug_disconnect")).toMatchObject({
      sessionId,
    });
    for (const query of ["?toolsets=dbg", "?client=a.b"]) {
      expect((await post(INITIALIZE, as("ada"), url + query)).status).toBe(400);
    }
  });
});

describe("files", () => {
  test("a remote caller debugs TypeScript that it sent with file_put", async () => {
    outside.write("src/main.ts", MAIN);
    outside.esbuild("src/main.ts", "dist/main.ajs");
    const ada = await agent(tokens.ada);
    const put = async (path: string) =>
      (await ada.call("file_put", { name: path.split("/")[1], content: outside.read(path) }))
        .handle;
    const program = await put("src/main.ts");
    const stop = await ada.call("debug_launch", {
      program,
      generated: await put("dist/main.ajs"),
      sourceMap: await put("dist/main.ajs.map"),
      breakpoints: [{ source: program, lines: [8] }],
    });
    expect(stop).toMatchObject({ text: "return result;" });
    expect(stop.frames[0]).toMatchObject({ source: "main.ts", line: 8, sourceOrigin: "mapped" });
    await ada.call("debug_disconnect");
  });

  test("nothing outside the roots can be named, outright, by .. or by a link", async () => {
    const secret = outside.write("secret.ajs", "var password;");
    symlinkSync(secret, stack.temp.at("link.ajs"));
    symlinkSync(outside.path, stack.temp.at("folder"));
    const ada = await agent(tokens.ada);
    const paths = [
      secret,
      relative(stack.temp.path, secret),
      "link.ajs",
      "folder/secret.ajs",
      outside.at("missing"),
    ];
    for (const path of paths) {
      for (const name of ["program", "dataFile", "generated", "sourceMap"]) {
        const launch = ada.call("debug_launch", { program: "a.ajs", [name]: path });
        await expect(launch).rejects.toMatchObject({ code: "FORBIDDEN" });
      }
    }
  });

  test("nor can a source map lead there, from the disk or from file_put", async () => {
    const secret = outside.write("secret.ts", "var password;");
    symlinkSync(secret, stack.temp.at("link.ts"));
    const sources = [secret, relative(stack.temp.path, secret), "link.ts"];
    const map = Buffer.from(JSON.stringify({ version: 3, sources, mappings: "AAAA" })).toString(
      "base64",
    );
    const content = `var a;\n//# sourceMappingURL=data:application/json;base64,${map}`;
    const ada = await agent(tokens.ada);
    const { handle } = await ada.call("file_put", { name: "m.ajs", content });

    for (const program of [stack.temp.write("m.ajs", content), handle]) {
      const { sessionId, warnings } = await ada.call("debug_launch", { program });
      expect(warnings).toEqual([expect.stringContaining("not found")]);
      const [created] = (await ada.call("session_events")).events;
      expect(created.data.launch.bundle.sources).toEqual([]);
      const uri = `scopebus://sessions/${sessionId}/source?file=${encodeURIComponent(secret)}`;
      await expect(ada.client.readResource({ uri })).rejects.toThrow();
      await ada.call("debug_disconnect");
    }
  });
});

describe("limits", () => {
  test("a connection outlives a body that is refused as too large or not JSON", async () => {
    const { id } = await post(INITIALIZE, as("ada"));
    const large = await post("", { ...as("ada", id), "content-length": 45 * 2 ** 20 });
    expect(large.status).toBe(413);
    expect(JSON.parse(large.body).error.data.code).toBe("TOO_LARGE");
    const unannounced = await post("x".repeat(44 * 2 ** 20 + 1), {
      ...as("ada", id),
      "transfer-encoding": "chunked",
    });
    expect(unannounced.status).toBe(413);
    expect((await post("{", as("ada", id))).status).toBe(400);
    expect((await post(PING, as("ada", id))).status).toBe(200);
  });

  test("only the user who sends too fast is told to wait", async () => {
    const to = await gatewayWith({ requestsPerUser: { perSecond: 0.001, burst: 2 } });
    const { id } = await post(INITIALIZE, as("ada"), to);
    expect((await post(PING, as("ada", id), to)).status).toBe(200);
    expect(await post(PING, as("ada", id), to)).toMatchObject({
      status: 429,
      headers: { "retry-after": "1" },
    });
    expect((await post(INITIALIZE, as("ada"), to)).status).toBe(429);
    expect((await post(INITIALIZE, as("bo"), to)).status).toBe(200);
  });

  test("wrong tokens are slowed down, which leaves open connections alone", async () => {
    const to = await gatewayWith({ badTokensPerAddress: { perSecond: 0.001, burst: 2 } });
    const { id } = await post(INITIALIZE, as("ada"), to);
    const guess = async () =>
      (await post(INITIALIZE, { authorization: "Bearer guess" }, to)).status;
    expect([await guess(), await guess(), await guess()]).toEqual([401, 401, 429]);
    expect((await post(PING, as("ada", id), to)).status).toBe(200);
  });

  test("an idle connection is closed unless its event stream is open", async () => {
    const to = await gatewayWith({ idleMs: 1000 });
    const listening = await post(INITIALIZE, as("ada"), to);
    const stream = await fetch(to, {
      headers: { ...as("ada", listening.id), accept: "text/event-stream" },
    });
    const idle = await post(INITIALIZE, as("ada"), to);
    // Another user's request tells whether it is still there, without counting as its use.
    while ((await post(PING, as("bo", idle.id), to)).status === 403) await delay(100);

    expect((await post(PING, as("ada", idle.id), to)).status).toBe(404);
    expect((await post(PING, as("ada", listening.id), to)).status).toBe(200);
    await stream.body.cancel();
  });

  test("past the number of connections, the one that has idled longest gives way", async () => {
    const to = await gatewayWith({ connectionsPerUser: 2 });
    const ids = [];
    for (let n = 0; n < 3; n++) ids.push((await post(INITIALIZE, as("ada"), to)).id);
    const statuses = await Promise.all(
      ids.map(async (id) => (await post(PING, as("ada", id), to)).status),
    );
    expect(statuses).toEqual([404, 200, 200]);
  });

  test("a cancelled call's response is ended", async () => {
    const { id } = await post(INITIALIZE, as("ada"));
    const call = (name: string, args = {}) => ({
      method: "tools/call",
      params: { name, arguments: args },
    });
    const send = (message: object) =>
      fetch(url, {
        method: "POST",
        headers: {
          ...as("ada", id),
          "content-type": "application/json",
          accept: "application/json, text/event-stream",
        },
        body: JSON.stringify({ jsonrpc: "2.0", ...message }),
      });
    await post(call("debug_launch", { program: "a.ajs" }), as("ada", id));
    const waiting = await send({ id: 9, ...call("debug_continue", { timeoutMs: 600_000 }) });
    await send({ method: "notifications/cancelled", params: { requestId: 9 } });
    expect(await waiting.text()).not.toContain("result");
    await post(call("debug_disconnect"), as("ada", id));
  });

  test("an agent that dies leaves the queue for a bench", async () => {
    const owner = await stack.connect();
    await owner.call("bench_acquire", {});
    const queued = async () => (await owner.call("bench_list", {})).benches[0].queue;
    const dying = await agent(tokens.ada);
    dying.call("bench_acquire", { waitMs: 600_000 }).catch(() => undefined);
    await eventually(async () => (await queued()).length === 1);
    // This drops its requests and says nothing, as a crash would.
    await dying.transport.close();
    await eventually(async () => (await queued()).length === 0);
    await owner.call("bench_release", {});
  });
});

test("`serve mcp` is the same gateway, as a process with no token of its own", async () => {
  const env = { SCOPEBUS_HOME: outside.at("home"), SCOPEBUS_URL: stack.discovery.natsUrl };
  const examples = join(packageRoot, "examples");
  const gateway = stack.spawn(["serve", "mcp", "--port", "0", "--root", examples], env);
  const [, port] = await gateway.waitFor(/"httpPort":(\d+)/);
  const token = await stack.addUser("reader", "viewer", { roots: [examples] });
  const reader = await connectMcp(`http://127.0.0.1:${port}/mcp`, token);
  cleanUps.push(() => reader.close());
  const resolved = await reader.call("debug_resolve_source", {
    source: "battery/src/battery.ts",
    line: 9,
  });
  expect(resolved.source).toBe(join(examples, "battery/dist/battery.ajs"));
});
