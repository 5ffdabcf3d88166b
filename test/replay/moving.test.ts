import { packageRoot } from "../../protocols/runtime/installation.js";
import type { Client } from "../../services/client/index.js";
import { SUM } from "../broker/scripts.js";
import { MAIN, Project } from "../programs/project.js";
import { startMcp, type Mcp } from "../rigs/mcp.js";
import { allOutput, lineOf, localsOf } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";

let stack: Stack;
let mcp: Mcp;
let viewer: Client;
let program: string;
/** A run from start to end with no stop. */
let recorded: string;
/** The same, from a release that recorded every statement. It cannot be run again. */
const file = `${packageRoot}/test/fixtures/recorded-steps/sum.scopebus`;

beforeAll(async () => {
  stack = await startStack();
  mcp = await startMcp(stack);
  viewer = await stack.connect({ token: await stack.addUser("vi", "viewer") });
  program = stack.temp.write("sum.ajs", SUM);
  recorded = (await mcp.call("debug_launch", { program, stopOnEntry: false })).sessionId;
});
afterAll(async () => {
  await mcp.close();
  await stack.stop();
});

const setBreakpoints = async (...lines) =>
  (await mcp.call("debug_set_breakpoints", { source: "scopebus-sum/sum.ajs", lines })).breakpoints;
const evaluate = (expression: string, caller: Pick<Mcp, "call"> = mcp) =>
  caller.call("debug_evaluate", { expression }).then(
    ({ result }) => result,
    ({ code }) => code,
  );

test("one can run backwards to a line that was never stopped at", async () => {
  const end = await mcp.call("session_replay", { file, at: 1e9 });
  expect(end).toMatchObject({ state: "terminated", reason: "exited" });
  expect(await setBreakpoints(4)).toEqual([{ line: 4, verified: true }]);

  const last = await mcp.call("debug_reverse_continue");
  expect(last).toMatchObject({
    reason: "breakpoint",
    frames: [{ name: "add", line: 4 }, { line: 9 }],
  });
  expect(localsOf(last)).toMatchObject({ total: "6", i: "4", next: "10" });
  expect(last.locals.filter(({ changed }) => changed).map(({ name }) => name)).toEqual(["next"]);
  expect(await allOutput(mcp)).toBe("i=0\ni=1\ni=2\ni=3\n");

  expect(localsOf(await mcp.call("debug_reverse_continue")).i).toBe("3");
  const before = await mcp.call("debug_step_back");
  expect([lineOf(before), localsOf(before).next]).toEqual([3, "undefined"]);
  expect((await mcp.call("debug_step_out")).frames[0].line).toBe(4);
  await setBreakpoints();
  expect((await mcp.call("debug_step_out")).frames).toHaveLength(1);
  expect(await mcp.call("debug_reverse_continue")).toMatchObject({
    warnings: [expect.stringContaining("start")],
  });
  expect((await mcp.call("debug_continue")).state).toBe("terminated");
});

test("only a step into enters a call", async () => {
  await mcp.call("session_replay", { file });
  await setBreakpoints({ line: 9, hitCondition: "2" });
  const { seq } = await mcp.call("debug_continue");
  expect(lineOf(await mcp.call("debug_step_into"))).toBe(2);
  await mcp.call("session_replay", { file, at: seq });
  const over = await mcp.call("debug_step_over");
  expect([lineOf(over), localsOf(over).sum]).toEqual([8, "1"]);
  expect((await mcp.call("debug_step_back", { mode: "over" })).seq).toBe(seq);
});

test("a condition binds only where recorded locals can settle it", async () => {
  await mcp.call("session_replay", { file });
  const bindings = await setBreakpoints(
    { line: 5, condition: "next > 2 && i !== 2" },
    { line: 3, condition: "f(i)" },
    6000,
  );
  expect(bindings.map(({ verified }) => verified)).toEqual([true, false, false]);
  expect(localsOf(await mcp.call("debug_continue"))).toMatchObject({ i: "3", next: "6" });
});

test("the history of a variable gives the event of each change", async () => {
  await mcp.call("session_replay", { file });
  await expect(mcp.call("session_history", { variable: "smu" })).rejects.toMatchObject({
    code: "NOT_FOUND",
  });
  const { changes } = await mcp.call("session_history", { variable: "sum" });
  expect(changes.map(({ value, afterLine }) => [value, afterLine])).toEqual([
    ["undefined", undefined],
    ["0", 7],
    ["1", 9],
    ["3", 9],
    ["6", 9],
    ["10", 9],
  ]);
  for (const { seq, line, value } of changes) {
    const stop = await mcp.call("session_replay", { file, at: seq });
    expect([lineOf(stop), localsOf(stop).sum]).toEqual([line, value]);
  }
  const { nextCursor } = await mcp.call("session_history", { variable: "sum", limit: 4 });
  expect(
    (await mcp.call("session_history", { variable: "sum", cursor: nextCursor })).changes,
  ).toEqual(changes.slice(4));
});

test("a viewer's evaluation gives only what was recorded at this stop", async () => {
  await mcp.call("debug_launch", { program, breakpoints: [{ source: program, lines: [4] }] });
  const stop = await mcp.call("debug_continue");
  const members = (of) =>
    mcp.call("debug_variables", { variablesReference: of.variablesReference });
  const { variables } = await members(stop.locals.find(({ name }) => name === "parts"));
  await members(variables.find(({ name }) => name === "list"));
  await evaluate("next * 100");
  await mcp.call("debug_continue");

  await viewer.call("session_replay", { sessionId: stop.sessionId });
  await viewer.call("debug_continue", {});
  const asked = [
    "next",
    "parts.total",
    "parts.list[1]",
    "parts['list'][i]",
    "parts.list.length",
    "next * 100",
    "next * 2",
    "sum",
    "next = 5",
  ];
  const answers = () => Promise.all(asked.map((expression) => evaluate(expression, viewer)));
  const unknown = "NOT_RECORDED";
  expect(await answers()).toEqual(["1", "0", "2", "2", "2", "100", unknown, unknown, unknown]);
  await viewer.call("debug_step_over", {});
  expect(await answers()).toEqual(["3", "1", ...Array(7).fill(unknown)]);
});

test.each([
  ["debug_set_variable", { variablesReference: 1, name: "sum", value: "1" }],
  ["debug_custom_request", { command: "anything" }],
])("a replay refuses %s", async (name, args) => {
  const client = await stack.connect();
  await client.call("session_replay", { sessionId: recorded });
  await expect(client.callByName(name, args)).rejects.toMatchObject({
    code: "UNSUPPORTED",
    message: expect.stringContaining("in a replay"),
  });
});

test("a replay that has followed a live session outlives a restart", async () => {
  const live = await stack.connect();
  const { sessionId } = await live.call("debug_launch", { program });
  const replay = { sessionId: (await mcp.call("session_replay", { sessionId })).sessionId };
  expect((await mcp.call("debug_step_over")).warnings).toEqual([expect.stringContaining("end")]);
  const stepped = await live.call("debug_step_over", {});
  expect(lineOf(await mcp.call("debug_step_over"))).toBe(lineOf(stepped));

  await stack.kill();
  await stack.restart();
  const later = await stack.connect();
  expect(lineOf(await later.call("debug_current_state", replay))).toBe(lineOf(stepped));
  await later.call("debug_disconnect", replay);
  await expect(later.call("debug_current_state", replay)).rejects.toMatchObject({
    code: "NO_SESSION",
  });
});

test("a viewer may replay only the benches that they may see", async () => {
  const { sessionId, output } = await viewer.call("session_replay", { sessionId: recorded });
  expect(output).toContain("sum=10");

  await stack.addBench("other");
  const stranger = await stack.connect({
    token: await stack.addUser("st", "operator", { benches: ["other"] }),
  });
  for (const call of [
    stranger.call("session_replay", { sessionId: recorded }),
    stranger.call("debug_current_state", { sessionId }),
    stranger.call("session_export", { sessionId }),
    stranger.call("session_compare", { a: recorded, b: recorded }),
  ].map((made) => made.catch(({ code }) => code))) {
    expect(await call).toBe("FORBIDDEN");
  }
});

test("in TypeScript, one step is one line", async () => {
  const client = await stack.connect();
  const program = `${packageRoot}/examples/battery/src/battery.ts`;
  const { modals } = await client.call("debug_launch", { program, stopOnEntry: false });
  await client.call("ui_modal_dismiss", { hwnd: modals[0].hwnd, mode: "ok" });
  await client.call("debug_wait_for_paused", {});
  await client.call("session_replay", {});
  const lines = [];
  for (let steps = 0; steps < 4; steps++)
    lines.push(lineOf(await client.call("debug_step_into", {})));
  expect(lines).toEqual([34, 35, 36, 37]);
});

test("a breakpoint binds on either side of the map, whichever was launched", async () => {
  const client = await stack.connect();
  const project = new Project();
  const source = project.write("src/main.ts", MAIN);
  const script = project.esbuild("src/main.ts", "dist/main.ajs");
  const scriptLine = project.read("dist/main.ajs").split("value * value")[0].split("\n").length;
  const sides = [
    { source, line: 7 },
    { source: script, line: scriptLine },
  ];
  for (const [launched, other] of [sides, sides.toReversed()]) {
    const launch = { program: launched.source, stopOnEntry: false, recordSteps: true };
    await client.call("debug_launch", launch);
    await client.call("session_replay", {});
    const lines = [{ line: other.line, hitCondition: "2" }];
    await client.call("debug_set_breakpoints", { source: other.source, lines });
    const stop = await client.call("debug_continue", {});
    expect([lineOf(stop), localsOf(stop).value]).toEqual([launched.line, "2"]);
  }
  project.remove();
});

test("a key is not taken for another that looks like it", async () => {
  const script = stack.temp.write("keys.ajs", 'var codes = { "007": 1 };\ndebugger;\n');
  const { locals, sessionId } = await mcp.call("debug_launch", {
    program: script,
    stopOnEntry: false,
  });
  const { variablesReference } = locals.find(({ name }) => name === "codes");
  await mcp.call("debug_variables", { variablesReference });
  await viewer.call("session_replay", { sessionId });
  expect([await evaluate("codes[7]", viewer), await evaluate('codes["007"]', viewer)]).toEqual([
    "NOT_RECORDED",
    "1",
  ]);
});

test("what changed while a step crossed a bundle's wrapper is recorded too", async () => {
  const client = await stack.connect();
  const project = new Project();
  const source = project.write("src/main.ts", MAIN);
  project.esbuild("src/main.ts", "dist/main.ajs", {
    banner: { js: "var mark = 1;\nmark = 2;\n(function () {" },
    footer: { js: "})();\nmark++;" },
  });
  await client.call("debug_launch", { program: source, recordSteps: true });
  expect((await client.call("debug_step_over", {})).frames[0].sourceOrigin).toBe("mapped");
  await client.call("debug_continue", {});
  await client.call("session_replay", {});
  const lastLine = project.read("dist/main.ajs").split("mark++")[0].split("\n").length;
  await client.call("debug_set_breakpoints", { source: "main.ajs", lines: [lastLine] });
  expect(localsOf(await client.call("debug_continue", {})).mark).toBe("2");
  project.remove();
});

test("in the terminal, two ways to name a file add to one set of breakpoints", async () => {
  const input = "break 4\nbreak sum.ajs:11\ncontinue\n";
  const { stdout } = await stack.run(["replay", recorded], { input });
  expect(stdout).toContain("sum.ajs:4 in add (breakpoint");
});

test("in the terminal, a mistake is answered in the terminal's own commands", async () => {
  const input = `goto\ngoto x\nprint\nhistory\nbreak 9999\n${"continue\n".repeat(20)}print a\n`;
  const { stdout } = await stack.run(["replay", recorded], { input });
  expect(stdout.match(/as in: \w+/g)).toEqual(
    ["goto", "goto", "print", "history"].map((name) => `as in: ${name}`),
  );
  expect(stdout).toContain("[NO_SESSION]\nGo to a stop with back, reverse or goto.");
});
