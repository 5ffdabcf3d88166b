// recordSteps, which the worker does for every engine that cannot run a script again.
import { connectDap } from "../rigs/dap.js";
import { startMcp, type Mcp } from "../rigs/mcp.js";
import { describeWith } from "../rigs/needs.js";
import { lineOf, localsOf } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { debugpy, needsDebugpy } from "./rig.js";

const SORT = `def swap(order, i):
    order[i], order[i + 1] = order[i + 1], order[i]
    return i
def bubble():
    order = [3, 1, 4, 2]
    gains = {'low': 1, 'high': [10, 20]}
    for i in range(3):
        if order[i] > order[i + 1]:
            last = swap(order, i)
    return order
def count(times):
    for n in range(times):
        pass
result = bubble()
count(2)
print(result)
count(100)
print("done")
`;
const CAP = 40;

describeWith(needsDebugpy, "recordSteps on debugpy", () => {
  let stack: Stack;
  let mcp: Mcp;
  let source: string;

  beforeAll(async () => {
    stack = await startStack({ config: { recordedSteps: CAP, adapters: { python: debugpy } } });
    mcp = await startMcp(stack);
    source = stack.temp.write("sort.py", SORT);
  });
  afterAll(async () => {
    await mcp?.close();
    await stack?.stop();
  });

  const launch = (lines: number[], more = {}) =>
    mcp.call("debug_launch", {
      ...{ engine: "python", program: source, stopOnEntry: false, ...more },
      breakpoints: [{ source, lines }],
    });
  const recorded = async (types = ["step.recorded"]) =>
    (await mcp.call("session_events", { types, limit: 1000 })).events;
  const evaluate = async (expression: string) =>
    (await mcp.call("debug_evaluate", { expression })).result;

  test("a replay answers what it shows, steps back over a call, and hits once a call", async () => {
    await launch([16], { recordSteps: true });
    await mcp.call("debug_disconnect");
    await mcp.call("session_replay");
    await mcp.call("debug_set_breakpoints", { source, lines: [9] });
    expect(localsOf(await mcp.call("debug_continue")).i).toBe("0");
    expect(localsOf(await mcp.call("debug_continue"))).toMatchObject({
      i: "2",
      order: "[1, 3, 4, 2]",
    });
    expect(await Promise.all(["order[1]", "order[i]", "gains['high'][1]"].map(evaluate))).toEqual([
      "3",
      "4",
      "20",
    ]);
    for (const unknown of ["order[4]", "gains.low", "i + 1"]) {
      await expect(evaluate(unknown)).rejects.toMatchObject({ code: "NOT_RECORDED" });
    }
    expect((await mcp.call("debug_continue")).state).toBe("terminated");
    expect(localsOf(await mcp.call("debug_reverse_continue")).i).toBe("2");
    expect(localsOf(await mcp.call("debug_reverse_continue")).i).toBe("0");
    expect(lineOf(await mcp.call("debug_step_over"))).toBe(7);
    expect(lineOf(await mcp.call("debug_step_back", { mode: "over" }))).toBe(9);
  });

  test("it is turned on and off at a stop, and the stack is true from its first statement", async () => {
    await launch([14, 2, 15]);
    expect(lineOf(await mcp.call("debug_continue"))).toBe(2);
    await mcp.call("debug_set_breakpoints", { source, lines: [15] });
    expect(lineOf(await mcp.call("debug_continue", { recordSteps: true }))).toBe(15);
    expect((await mcp.call("debug_continue", { recordSteps: false })).reason).toBe("exited");

    const steps = await recorded();
    const lines = steps.map(({ data }) => data.line);
    expect(lines.slice(-9)).toEqual([7, 8, 7, 8, 9, 2, 3, 7, 10]);
    const { frames } = await mcp.call("session_replay", { at: steps[0].seq });
    expect(frames.map(({ name, line }) => `${name}:${line}`)).toEqual([
      "swap:3",
      "bubble:9",
      "<module>:14",
    ]);
  });

  test("an editor turns it on from its debug console", async () => {
    const editor = await connectDap(stack);
    await editor.begin("launch", { engine: "python", program: source }, { [source]: [15] });
    await editor.stopped();
    expect(editor.capabilities.supportsStepBack).toBe(false);
    await editor.type(".record on");
    expect((await editor.step("next")).line).toBe(16);
    const [{ sessionId }] = (await mcp.call("session_list")).sessions;
    const { events } = await mcp.call("session_events", { sessionId, types: ["step.recorded"] });
    expect(events.map(({ data }) => data.line)).toEqual([12, 13, 12, 13, 12]);
    await editor.ask("disconnect");
    editor.vanish();
  });

  test("a breakpoint on the first line is not lost to it", async () => {
    expect(await launch([1], { recordSteps: true })).toMatchObject({
      reason: "breakpoint",
      frames: [{ line: 1 }],
    });
    await mcp.call("debug_disconnect");
  });

  test("at its cap it ends openly, and the step that it was in ends where it should", async () => {
    await launch([17]);
    expect(lineOf(await mcp.call("debug_step_over", { recordSteps: true }))).toBe(18);
    const events = await recorded(["step.recorded", "steps.capped"]);
    expect(events).toHaveLength(CAP + 1);
    expect(events.at(-1)).toMatchObject({ type: "steps.capped", data: { recorded: CAP } });
    await mcp.call("debug_disconnect");
  });
});
