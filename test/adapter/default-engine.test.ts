// A bench whose defaultEngine is an adapter, used by clients that name no engine.
import { connectDap, spawnDap } from "../rigs/dap.js";
import { startMcp, type Mcp } from "../rigs/mcp.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { TempFolder } from "../rigs/temp.js";
import { scripted } from "./rig.js";

/** The bench's own disk, which the gateways over TCP may not read. */
const onBench = new TempFolder();
const program = onBench.write("main.txt", "first\nsecond\n");

let stack: Stack;
let mcp: Mcp;
let operator: string;

beforeAll(async () => {
  stack = await startStack();
  const config = { defaultEngine: "lines", adapters: { lines: scripted() } };
  await stack.startWorker("rack", { config, roots: [onBench.path] });
  // This operator may not run code on `local`, so `rack` is the bench of a launch that names none.
  operator = await stack.addUser("ada", "operator", { benches: undefined });
  mcp = await startMcp(stack, {
    env: { SCOPEBUS_URL: stack.discovery.natsUrl, SCOPEBUS_TOKEN: operator },
  });
});
afterAll(async () => {
  await mcp?.close();
  await stack?.stop();
  onBench.remove();
});

test.each([
  ["a binary", () => onBench.write("a.out", Buffer.from([0x7f, 0, 0, 0, 1]))],
  ["TypeScript that was never built", () => onBench.write("main.ts", "let a: number;\n")],
])("an agent launches %s", async (_what, write) => {
  expect(await mcp.call("debug_launch", { program: write() })).toMatchObject({ state: "paused" });
  await mcp.call("debug_disconnect");
});

test("an agent launches a path that only the bench has", async () => {
  // The worker starts from its root, and the agent from another folder.
  const stop = await mcp.call("debug_launch", { program: "main.txt" });
  expect(stop).toMatchObject({ state: "paused", frames: [{ source: program }] });
  await mcp.call("debug_disconnect");
});

test("an editor launches a path that only the bench may read", async () => {
  const editor = await connectDap(stack, { token: operator });
  await editor.begin("launch", { program, stopOnEntry: true });
  expect((await editor.stopped()).frame.source.path).toBe(program);
  await editor.ask("disconnect");
  editor.vanish();
});

test("an editor's own copy of the program is mapped to the bench's", async () => {
  const own = stack.temp.write("copy/main.txt", "first\nsecond\n");
  const pathMappings = [{ localRoot: stack.temp.at("copy"), remoteRoot: onBench.path }];
  const editor = spawnDap(stack);
  await editor.begin("launch", { bench: "rack", program: own, pathMappings, stopOnEntry: true });
  expect((await editor.stopped()).frame.source.path).toBe(own);
  await editor.ask("disconnect");
  await editor.exited;
});

test("a missing script is still BAD_FILE on an engine that takes uploads", async () => {
  await expect(
    mcp.call("debug_launch", { program: "gone.ajs", engine: "virtual" }),
  ).rejects.toMatchObject({
    code: "BAD_FILE",
    remedy: expect.stringContaining("a relative one starts from"),
  });
});
