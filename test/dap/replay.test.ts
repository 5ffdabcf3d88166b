import { rmSync } from "node:fs";
import { spawnDap } from "../rigs/dap.js";
import { peakText, refusal, useLab } from "./lab.js";

const lab = useLab();
let program: string;
let recorded: string;

/** Runs the script to its end, and gives the session's id. */
async function record(args: object) {
  const agent = await lab.stack.connect();
  return (await agent.call("debug_launch", { program, stopOnEntry: false, ...args })).sessionId;
}

beforeAll(async () => {
  program = lab.write("recorded.ajs", peakText);
  recorded = await record({ recordSteps: true });
});

test("a replay advertises only what a recording can do", async () => {
  const editor = await lab.editor();
  await editor.initialize();
  await editor.begin("attach", { replay: recorded });
  expect(editor.capabilities).toMatchObject({
    supportsStepBack: true,
    supportsSetVariable: false,
    supportsLogPoints: true,
  });
});

test("from the end it runs backwards to a line that was never stopped at", async () => {
  const editor = await lab.attach({ replay: recorded });
  expect((await editor.stopped()).line).toBe(9);
  expect(editor.output("stdout")).toBe("");
  expect(await editor.step("continue")).toMatchObject({ reason: "end of recording", line: 11 });

  expect(await editor.breakAt(program, [5])).toMatchObject([{ verified: true, line: 5 }]);
  const values = [];
  for (let hit = 0; hit < 3; hit++) {
    const { reason, frame } = await editor.step("reverseContinue");
    const { i, best } = await editor.locals(frame.id);
    values.push(`${reason} ${i.value} ${best.value}`);
  }
  expect(values).toEqual(["breakpoint 2 9", "breakpoint 1 3", "breakpoint 0 0"]);
  expect((await editor.step("stepBack")).line).toBe(3);
  expect((await editor.step("next")).line).toBe(5);
  expect(await editor.type("best + 1")).toBe("1");

  await editor.type(".rewind");
  expect((await editor.stopped()).line).toBe(9);
  expect((await editor.step("next")).line).toBe(10);
  expect(editor.output("stdout")).toBe("Measuring\nPeak at 9 V\n");
  expect(editor.events("terminated")).toEqual([]);
});

test("a replay can be restarted with its breakpoints until it is terminated", async () => {
  const editor = await lab.attach({ replay: recorded }, { [program]: [7] });
  await editor.stopped();
  await editor.step("continue");
  await editor.ask("restart");
  expect((await editor.stopped()).line).toBe(9);
  expect((await editor.step("continue")).line).toBe(7);
  await editor.ask("terminate");
  await editor.take("terminated");
  await editor.ask("disconnect");
});

test("a live session is replayed without moving it", async () => {
  const { agent, sessionId } = await lab.paused();
  await agent.call("debug_step_over", {});
  const { seq } = (await agent.call("session_events", { types: ["stopped"] })).events[1];
  const editor = await lab.attach({ replay: sessionId, at: seq });
  expect((await editor.stopped()).line).toBe(10);
  expect((await editor.step("stepBack")).line).toBe(9);
  expect((await agent.call("debug_current_state", {})).frames[0].line).toBe(10);
});

test("a session that never stopped opens at its first statement", async () => {
  const editor = await lab.attach({ replay: await record({}) });
  expect(await editor.stopped()).toMatchObject({ reason: "entry", line: 9 });
});

test("only a sound recording's file opens with its sources", async () => {
  const file = lab.stack.temp.at("fault.scopebus");
  await (await lab.stack.connect()).call("session_export", { sessionId: recorded, file });
  rmSync(program);
  const editor = lab.track(spawnDap(lab.stack));
  await expect(editor.begin("attach", { replay: lab.peak })).rejects.toMatchObject(
    refusal("BAD_FILE"),
  );
  await editor.begin("attach", { replay: "fault.scopebus", trust: true });
  const { sourceReference } = (await editor.stopped()).frame.source;
  expect(await editor.ask("source", { sourceReference })).toEqual({ content: peakText });
});
