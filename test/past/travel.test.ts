// Time travel as an agent uses it, in replays and in paused sessions.
import { Project } from "../programs/project.js";
import { startMcp, type Mcp } from "../rigs/mcp.js";
import { allEvents, allOutput, lineOf, localsOf } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { CLIP, FACT, FORM, GAIN } from "./scripts.js";

let stack: Stack;
let mcp: Mcp;
let source: string;
/** GAIN, run from start to end with no stop and no option. */
let ended: string;

beforeAll(async () => {
  stack = await startStack();
  mcp = await startMcp(stack);
  await mcp.client.listTools();
  source = stack.temp.write("gain.ajs", GAIN);
  ended = (await mcp.call("debug_launch", { program: source, stopOnEntry: false })).sessionId;
});
afterAll(async () => {
  await mcp.close();
  await stack.stop();
});

const evaluate = async (expression: string, more = {}) =>
  (await mcp.call("debug_evaluate", { expression, ...more })).result;
const seek = (where: object) => mcp.call("replay_seek", where);
const setLines = (file: string, ...lines) =>
  mcp.call("debug_set_breakpoints", { source: file, lines });
const refusal = (code: string, text = "") => ({ code, message: expect.stringContaining(text) });

async function replayOf(name: string, script: string) {
  const program = stack.temp.write(name, script);
  await mcp.call("debug_launch", { program, stopOnEntry: false });
  await mcp.call("session_replay");
  return program;
}

/** The stops of one move, repeated until it meets an end of the run. */
async function allStops(move: string, reason = "breakpoint") {
  const stops = [];
  for (let stop = await mcp.call(move); stop.reason === reason; stop = await mcp.call(move))
    stops.push(stop);
  return stops;
}

describe.each([
  ["a replay", () => mcp.call("session_replay", { sessionId: ended, at: 1e9 })],
  [
    "a paused session",
    () => mcp.call("debug_launch", { program: source, breakpoints: [{ source, lines: [25] }] }),
  ],
])("in %s", (_where, start) => {
  beforeEach(start);
  afterEach(() => mcp.call("debug_disconnect"));

  test.each([
    [{ output: "total 1503" }, 21, "3"],
    [{ output: "3\ntotal" }, 21, "3"],
    [{ marker: 1 }, 20, "1"],
    [{ sample: 20 }, 19, "2"],
  ])("a seek to %j finds its statement, and so does its point", async (where, line, i) => {
    const stop = await seek(where);
    expect([lineOf(stop), localsOf(stop).i]).toEqual([line, i]);
    await seek({ point: 1 });
    expect(localsOf(await seek({ point: stop.point }))).toEqual(localsOf(stop));
  });

  test.each([
    [{ point: 1e12 }, "INVALID_ARGUMENT", "past the end"],
    [{ output: "never said" }, "NOT_FOUND", "never said"],
    [{ marker: 5 }, "NOT_FOUND", "5 markers"],
    [{ point: 1, marker: 0 }, "INVALID_ARGUMENT", "exactly one"],
  ])("a seek to %j is refused", async (where, code, text) => {
    await expect(seek(where)).rejects.toMatchObject(refusal(code, text));
  });

  test("any expression can be evaluated, in any frame, and changes nothing that follows", async () => {
    await seek({ output: "total 1503" });
    const { frames } = await mcp.call("debug_last_write", { expression: "gain" });
    expect(await evaluate("i + total", { frameId: frames[1].id })).toBe("6");
    expect(await evaluate("gain = -1")).toBe("-1");
    await expect(evaluate("missing")).rejects.toMatchObject({ code: "SCRIPT_ERROR" });
    await mcp.call("debug_step_over");
    expect(await evaluate("gain")).toBe("1000");
  });

  test("output and markers are those made so far", async () => {
    await seek({ marker: 2 });
    expect(await allOutput(mcp)).toBe("total 0\ntotal 1\n");
    expect((await mcp.call("analyzer_results")).markers).toHaveLength(2);
    await mcp.call("debug_step_over");
    expect((await mcp.call("debug_step_over")).output).toBe("total 3\n");
  });

  test("the last write is found through an alias, and then the one before it", async () => {
    await seek({ output: "total 1503" });
    const write = () => mcp.call("debug_last_write", { expression: "state.gain" });
    expect(await write()).toMatchObject({
      frames: [{ line: 6 }, {}, {}],
      write: { before: "1", after: "500" },
    });
    expect(lineOf(await write())).toBe(2);
  });

  test("a watch stops at the same writes in both directions", async () => {
    const { watches } = await mcp.call("debug_set_breakpoints", { watch: ["gain"] });
    expect(watches).toMatchObject([{ expression: "gain", verified: true }]);
    await seek({ output: "total 0" });
    const forward = await allStops("debug_continue", "data breakpoint");
    expect(forward.map(({ write }) => write.after)).toEqual(["10", "1000"]);
    const backward = await allStops("debug_reverse_continue", "data breakpoint");
    expect(backward.slice(0, 2).map(lineOf)).toEqual([5, 4]);
  });

  test("a frame can be restarted", async () => {
    const client = await stack.connect();
    const { sessionId } = await mcp.call("debug_current_state");
    const { frames } = await client.call("debug_last_write", { sessionId, expression: "gain" });
    const restarted = await client.call("debug_restart_frame", {
      sessionId,
      frameId: frames[1].id,
    });
    expect(restarted.frames[0]).toMatchObject({ name: "main", line: 16 });
  });

  test("a trace gives a page of the matches, and all of them as a waveform", async () => {
    const trace = { source, line: 21, expressions: ["i", "total"], where: "i > 0", limit: 3 };
    const first = await mcp.call("debug_trace", { ...trace, asWaveform: true });
    expect(first).toMatchObject({ hits: 5, matches: 4, nextCursor: 3 });
    expect(first.rows.map(({ values }) => values.join())).toEqual(["1,1", "2,3", "3,1503"]);
    const last = await mcp.call("debug_trace", { ...trace, cursor: 3 });
    expect([last.rows.length, last.nextCursor]).toEqual([1, undefined]);
    const { channels } = await mcp.call("data_measure", { dataFile: first.dataFile });
    expect(channels.find(({ name }) => name === "total")).toMatchObject({ min: 1, max: 3503 });
    expect(localsOf(await seek({ point: last.rows[0].point })).total).toBe("3503");
  });

  test("coverage has the lines that never ran", async () => {
    const { lines, functions } = await mcp.call("debug_coverage");
    const hits = Object.fromEntries(lines.map(({ line, hits }) => [line, hits]));
    expect(hits).toMatchObject({ 4: 1, 10: 5, 13: 0, 19: 5 });
    expect(functions.find(({ name }) => name === "scale")).toMatchObject({ calls: 5, line: 8 });
    expect(await mcp.call("debug_coverage", { limit: 2 })).toMatchObject({
      lines: lines.slice(0, 2),
      hasMore: true,
    });
  });

  test.each([
    ["gain", ["1 at 1", "10 at 4", "1000 at 5"]],
    ["state.gain", ["1 at 2", "500 at 6"]],
    ["total", ["0 at 16", "1 at 19", "3 at 19", "1503 at 19", "3503 at 19"]],
  ])("the history of %s names the line that made each change", async (variable, expected) => {
    const { changes } = await mcp.call("session_history", { variable });
    expect(changes.map(({ value, line }) => `${value} at ${line}`)).toEqual(expected);
    expect(lineOf(await seek({ point: changes[1].point }))).toBe(changes[1].line);
  });

  test("the history of an unknown name is an error", async () => {
    await expect(mcp.call("session_history", { variable: "gian" })).rejects.toMatchObject({
      code: "NOT_FOUND",
    });
  });

  test("a fork goes on from a point, and can be changed", async () => {
    const { point, sessionId } = await seek({ output: "total 1503" });
    const fork = await mcp.call("session_fork");
    expect(fork).toMatchObject({ state: "paused", point });
    await evaluate("state.gain = 1");
    expect((await mcp.call("debug_continue")).output).toBe("total 1503\ntotal 1507\n");
    expect(localsOf(await seek({ output: "total 1507" })).total).toBe("1507");
    await mcp.call("debug_disconnect", { sessionId });
  });
});

test("a paused session waits while one client visits its past, and is live again at the present", async () => {
  const breakpoints = [{ source, lines: [{ line: 21, condition: "i >= 3" }] }];
  await mcp.call("debug_launch", { program: source, breakpoints });
  const present = await mcp.call("debug_current_state");
  const { sessionId, point } = present;
  const logged = (await allEvents(mcp, sessionId)).length;
  expect(await mcp.call("debug_step_back")).toMatchObject({ past: true, point: point - 1 });
  expect(await mcp.call("debug_current_state")).toMatchObject({ past: true });
  await expect(evaluate("missing")).rejects.toMatchObject({ code: "SCRIPT_ERROR" });
  const other = await stack.connect();
  expect(await other.call("debug_current_state", { sessionId })).toEqual(present);

  await seek({ point: 1 });
  expect(await mcp.call("debug_continue")).toEqual(present);
  expect(await allEvents(mcp, sessionId)).toHaveLength(logged);
  expect(localsOf(await mcp.call("debug_continue")).i).toBe("4");
  await mcp.call("debug_disconnect");
});

test("a visit cannot assign, and ends when the script moves on", async () => {
  const [driver, visitor] = [await stack.connect(), await stack.connect()];
  await driver.call("debug_launch", { program: source });
  const { sessionId } = await driver.call("debug_step_over", {});
  await visitor.call("debug_step_back", { sessionId });
  const assignment = { sessionId, variablesReference: 1, name: "gain", value: "2" };
  await expect(visitor.call("debug_set_variable", assignment)).rejects.toMatchObject(
    refusal("UNSUPPORTED", "past"),
  );
  const now = await driver.call("debug_step_over", {});
  expect(await visitor.call("debug_current_state", { sessionId })).toEqual(now);
  await driver.call("debug_disconnect", {});
});

test("a watch that is set before a launch stops the live script", async () => {
  const client = await stack.connect();
  await client.call("debug_set_breakpoints", { watch: ["gain"] });
  await client.call("debug_launch", { program: source });
  await client.call("debug_continue", {});
  expect(await client.call("debug_continue", {})).toMatchObject({
    reason: "data breakpoint",
    write: { before: "10", after: "1000" },
  });
  await client.call("debug_set_breakpoints", { watch: [] });
  expect((await client.call("debug_continue", {})).reason).toBe("exited");
  expect((await client.call("session_check", { program: source })).same).toBe(true);
});

test("a breakpoint hits equally often live, forwards and backwards", async () => {
  const program = await replayOf("clip.ajs", CLIP);
  const values = (stops) => stops.map((stop) => localsOf(stop).v);
  await setLines(program, 2);
  expect(values(await allStops("debug_continue"))).toEqual(["0", "5"]);
  expect(values(await allStops("debug_reverse_continue"))).toEqual(["5", "0"]);
  const first = await mcp.call("debug_launch", {
    program,
    breakpoints: [{ source: program, lines: [2] }],
  });
  expect(values([first, ...(await allStops("debug_continue"))])).toEqual(["0", "5"]);
});

test("a step back can enter a call, pass over it, or leave it", async () => {
  const program = await replayOf("fact.ajs", FACT);
  await setLines(program, 6);
  const { point } = await mcp.call("debug_continue");
  expect(lineOf(await mcp.call("debug_step_back", { mode: "over" }))).toBe(5);
  await seek({ point });
  expect((await mcp.call("debug_step_back")).frames[0].name).toBe("fact");
  expect((await mcp.call("debug_step_back", { mode: "out" })).frames).toMatchObject([{ line: 5 }]);
});

test("at a recorded stop, what nobody looked at live can be expanded", async () => {
  const program = stack.temp.write(
    "deep.ajs",
    "function f(o) {\n  debugger;\n}\nf({ a: { b: 7 } });\n",
  );
  await mcp.call("debug_launch", { program, stopOnEntry: false });
  await mcp.call("debug_disconnect");
  const stop = await mcp.call("session_replay");
  expect(stop.seq).toBeDefined();
  const members = async ({ variablesReference }) =>
    (await mcp.call("debug_variables", { variablesReference })).variables;
  const [a] = await members(stop.locals.find(({ name }) => name === "o"));
  expect(await members(a)).toMatchObject([{ name: "b", value: "7" }]);
  expect(await evaluate("typeof o", { frameId: stop.frames[1].id })).toBe('"undefined"');
});

test("a fork runs a new version on the recorded answers", async () => {
  const script = FORM.replaceAll("LABEL", "Name");
  const { modals } = await mcp.call("debug_launch", {
    program: stack.temp.write("form.ajs", script),
    stopOnEntry: false,
  });
  const [{ hwnd, controls }] = modals;
  const { controlId } = controls.find(({ className }) => className === "Edit");
  await mcp.call("ui_modal_fill", { hwnd, controlId, text: "twelve chars" });
  await mcp.call("ui_modal_dismiss", { hwnd, mode: "ok" });
  await mcp.call("debug_wait_for_paused");
  await mcp.call("session_fork", {
    program: stack.temp.write("form2.ajs", script.replace('"length "', '"size "')),
  });
  expect((await mcp.call("debug_continue")).output).toBe("size 12\n");
});

test("in TypeScript, moves and answers are in source lines", async () => {
  const project = new Project();
  const program = project.write(
    "src/late.ts",
    `interface State { gain: number }
const state: State = { gain: 1 };
function recalibrate(i: number): void {
  if (i === 40013) state.gain = 10;
}
let peak = 0;
for (let i = 0; i < 52000; i++) {
  recalibrate(i);
  const a = i % 3; peak = Math.max(peak, a * state.gain);
}
Host.ReportOut("peak " + peak);
`,
  );
  project.tsc("src/late.ts", "dist/late.ajs");
  await mcp.call("debug_launch", { program, stopOnEntry: false });
  expect((await seek({ output: "peak 20" })).frames[0]).toMatchObject({
    source: program,
    line: 11,
  });
  const written = await mcp.call("debug_last_write", { expression: "state.gain" });
  expect([lineOf(written), localsOf(written).i]).toEqual([4, "40013"]);

  const lines = [lineOf(await mcp.call("debug_step_back", { mode: "out" }))];
  for (let steps = 0; steps < 2; steps++)
    lines.push(lineOf(await mcp.call("debug_step_back", { mode: "over" })));
  expect(lines).toEqual([8, 7, 9]);
  const trace = { source: program, line: 9, expressions: ["peak"], where: "i == 51999" };
  expect(await mcp.call("debug_trace", trace)).toMatchObject({
    line: 9,
    hits: 52000,
    rows: [{ values: ["20"] }],
  });
  expect((await mcp.call("debug_coverage")).lines).toContainEqual({
    source: program,
    line: 9,
    hits: 52000,
  });
  project.remove();
});

test("a run that was cut off before any stop has a past", async () => {
  const program = stack.temp.write("cut.ajs", FORM);
  expect((await mcp.call("debug_launch", { program, stopOnEntry: false })).modals).toHaveLength(1);
  await mcp.call("debug_disconnect");
  expect(lineOf(await mcp.call("debug_step_back"))).toBe(3);
  const { lines } = await mcp.call("debug_coverage");
  expect(lines.map(({ hits }) => hits)).toEqual([1, 1, 1, 0, 0]);
});

test("a replay has logpoints, and stops at exceptions that were caught live", async () => {
  const program = await replayOf(
    "caught.ajs",
    "var n = 1;\nn++;\ntry { null.x; } catch (e) {}\nn++;\n",
  );
  await setLines(program, { line: 2, logMessage: "n is {n}" });
  await mcp.call("debug_set_exception_breakpoints", { mode: "all" });
  expect(await mcp.call("debug_continue")).toMatchObject({
    reason: "exception",
    frames: [{ line: 3 }],
    output: "n is 1\n",
  });
});

test("a replay's place in the past outlives its broker and its bench", async () => {
  const { sessionId } = await mcp.call("session_replay", { sessionId: ended });
  await seek({ output: "total 1503" });
  await stack.kill();
  await stack.restart();
  const later = await stack.connect();
  expect((await later.call("debug_evaluate", { sessionId, expression: "total + i" })).result).toBe(
    "1506",
  );
});
