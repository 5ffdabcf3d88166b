// MCP's revision of 2026-07-28, through the official client of that revision.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { deferred } from "../../protocols/runtime/async.js";
import { eventually } from "../audit/rig.js";
import { cleanEnv, cliPath } from "../rigs/cli.js";
import { startStack, type Stack } from "../rigs/stack.js";

let stack: Stack;
let token: string;
const clients: Client[] = [];
const launch = { program: "a.ajs" };

beforeAll(async () => {
  stack = await startStack();
  token = await stack.addUser("ada", "operator");
  stack.temp.write("a.ajs", "var a = 1;\nfor (;;) a++;\n");
});
afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));
afterAll(() => stack?.stop());

async function agentOn(transport) {
  const versionNegotiation = { mode: { pin: "2026-07-28" } } as const;
  const client = new Client({ name: "agent", version: "1" }, { versionNegotiation });
  clients.push(client);
  await client.connect(transport);
  const call = async (name: string, args = {}, options?: object) => {
    const { content } = await client.callTool({ name, arguments: args }, options);
    return JSON.parse((content[0] as any).text);
  };
  return { client, call };
}

const overHttp = (query = "", bearer = token) =>
  agentOn(
    new StreamableHTTPClientTransport(new URL(`${stack.discovery.httpUrl}/mcp${query}`), {
      requestInit: { headers: { Authorization: `Bearer ${bearer}` } },
    }),
  );

test("on stdio, the process is the client", async () => {
  const server = { command: process.execPath, args: [cliPath, "mcp"], cwd: stack.temp.path };
  const { client, call } = await agentOn(
    new StdioClientTransport({ ...server, env: cleanEnv(stack.env) }),
  );
  expect(client.getInstructions()).toMatch(/^Bench local can debug analyzer scripts/);
  const { sessionId } = await call("debug_launch", launch);
  expect(await call("debug_step_over")).toMatchObject({ sessionId, reason: "step" });
  await call("debug_disconnect");
});

test("a label in the URL keeps the default session and control between requests", async () => {
  const [desk, other] = [await overHttp("?client=desk"), await overHttp("?client=other")];
  expect(desk.client.getInstructions()).toMatch(/^Bench local can debug analyzer scripts/);
  const { sessionId } = await desk.call("debug_launch", launch);
  expect(await desk.call("debug_step_over")).toMatchObject({ sessionId, reason: "step" });
  expect((await other.call("debug_step_over", { sessionId })).error.code).toBe("NOT_IN_CONTROL");
  await desk.call("debug_disconnect");
});

test("with no label, sessionId gives control, and no session is guessed", async () => {
  const { call } = await overHttp();
  const { sessionId } = await call("debug_launch", launch);
  expect((await call("debug_step_over")).error.remedy).toContain("?client=");
  expect(await call("debug_step_over", { sessionId })).toMatchObject({ reason: "step" });
  await call("debug_disconnect", { sessionId });
});

test("a wait sends progress, and can be cancelled", async () => {
  const { call } = await overHttp("?client=waiter");
  await call("debug_launch", launch);
  const [begun, cancel] = [deferred(), new AbortController()];
  const options = { signal: cancel.signal, onprogress: () => begun.resolve() };
  const waiting = call("debug_continue", { timeoutMs: 600_000 }, options);
  await begun.promise;
  cancel.abort();
  await expect(waiting).rejects.toThrow();
  expect(await call("debug_pause")).toMatchObject({ state: "paused" });
  await call("debug_disconnect");
});

test("an agent that drops its request leaves the queue for a bench", async () => {
  const owner = await stack.connect();
  await owner.call("bench_acquire", {});
  const queued = async () => (await owner.call("bench_list", {})).benches[0].queue.length;
  const { client, call } = await overHttp();
  call("bench_acquire", { waitMs: 600_000 }).catch(() => undefined);
  await eventually(async () => (await queued()) === 1);
  await client.close();
  await eventually(async () => (await queued()) === 0);
  await owner.call("bench_release", {});
});

test("each request needs a token that is still good", async () => {
  const { call } = await overHttp("", await stack.addUser("cy", "viewer"));
  expect((await call("debug_launch", launch)).error.code).toBe("FORBIDDEN");
  await (await stack.connect()).call("user_revoke", { name: "cy" });
  await expect(call("session_list")).rejects.toThrow(/UNAUTHENTICATED|401/);
});
