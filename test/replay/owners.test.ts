import { limits } from "../../protocols/limits.js";
import type { Client } from "../../services/client/index.js";
import { SUM } from "../broker/scripts.js";
import { startStack, type Stack } from "../rigs/stack.js";

let stack: Stack;
let [ada, vi]: Client[] = [];
let recorded: string;

const open = async (client: Client) =>
  (await client.call("session_replay", { sessionId: recorded })).sessionId;

beforeAll(async () => {
  stack = await startStack();
  const program = stack.temp.write("sum.ajs", SUM);
  const launch = { program, stopOnEntry: false, recordSteps: true };
  ({ sessionId: recorded } = await (await stack.connect()).call("debug_launch", launch));
  ada = await stack.connect({ token: await stack.addUser("ada", "operator") });
  vi = await stack.connect({ token: await stack.addUser("vi", "viewer") });
});
afterAll(() => stack.stop());

test("no other user may read, move or close a replay", async () => {
  const sessionId = await open(ada);
  const before = await ada.call("debug_current_state", {});
  const calls: [any, object][] = [
    ["debug_step_into", { sessionId }],
    ["replay_seek", { sessionId, at: 99 }],
    ["debug_set_breakpoints", { sessionId, source: "sum.ajs", lines: [2] }],
    ["debug_disconnect", { sessionId }],
    ["debug_current_state", { sessionId }],
    ["session_attach", { sessionId }],
    ["session_describe", { sessionId }],
    ["session_events", { sessionId }],
    ["session_watch", { sessionId }],
    ["session_history", { sessionId, variable: "sum" }],
    ["session_export", { sessionId }],
    ["session_replay", { sessionId }],
    ["session_compare", { a: sessionId, b: recorded }],
  ];
  for (const other of [vi, await stack.connect()]) {
    for (const [name, args] of calls) {
      const code = await other.call(name, args).catch((error) => error.code);
      expect([name, code]).toEqual([name, "FORBIDDEN"]);
    }
  }
  expect(await ada.call("debug_current_state", {})).toEqual(before);
});

test("only its user and admins find a replay in the audit trail", async () => {
  const sessionId = await open(ada);
  await ada.call("debug_evaluate", { expression: "absent" }).catch(() => undefined);
  const finds = async (client: Client) =>
    JSON.stringify([
      await client.call("audit_query", { full: true, limit: 1000 }),
      await client.call("session_list", {}),
    ]).includes(sessionId);
  expect(await Promise.all([ada, await stack.connect(), vi].map(finds))).toEqual([
    true,
    true,
    false,
  ]);
});

test("a replay is refused once its user may no longer see the bench", async () => {
  const sessionId = await open(await stack.connect({ token: await stack.addUser("bo", "viewer") }));
  await stack.addBench("other");
  await (await stack.connect()).call("user_revoke", { name: "bo" });
  const bo = await stack.connect({
    token: await stack.addUser("bo", "viewer", { benches: ["other"] }),
  });
  for (const name of ["debug_current_state", "session_export"] as const) {
    await expect(bo.call(name, { sessionId })).rejects.toThrow("no access to the bench local");
  }
});

test("one replay too many ends only its own user's stalest", async () => {
  const [others, used, stalest] = [await open(ada), await open(vi), await open(vi)];
  for (let count = 2; count < limits.replaysPerUser; count++) await open(vi);
  await vi.call("debug_current_state", { sessionId: used });
  await open(vi);
  await expect(vi.call("debug_current_state", { sessionId: stalest })).rejects.toMatchObject({
    code: "NO_SESSION",
  });
  await vi.call("debug_current_state", { sessionId: used });
  await ada.call("debug_current_state", { sessionId: others });
});
