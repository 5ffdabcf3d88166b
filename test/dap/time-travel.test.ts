// Going back from an editor. The client is the protocol's own, and checks each message's schema.
import { spawnDap, type DapClient } from "../rigs/dap.js";
import { refusal, useLab } from "./lab.js";

const lab = useLab();
let program: string;
let recorded: string;
let file: string;

beforeAll(async () => {
  program = lab.write(
    "gain.ajs",
    "var state = { gain: 1, taps: [0, 0] };",
    "function spoil(s, by) {",
    "  s.gain = by;",
    "  s.taps[1] = by + 1;",
    "}",
    "function main(state) {",
    "  spoil(state, 10);",
    "  spoil(state, 1000);",
    '  Host.ReportOut("gain " + state.gain);',
    "}",
    "main(state);",
    "var done = true;",
  );
  const agent = await lab.stack.connect();
  recorded = (await agent.call("debug_launch", { program, stopOnEntry: false })).sessionId;
  file = lab.stack.temp.at("gain.scopebus");
  await agent.call("session_export", { sessionId: recorded, file });
});

/** Each gives an editor that is stopped at line 9, with no breakpoint left. */
const doors = {
  "a live session": () => lab.launch({ program, statusEvents: true }, { [program]: [9] }),
  async "a replay"() {
    const editor = await lab.attach({ replay: recorded }, { [program]: [9] });
    await editor.stopped();
    await editor.ask("continue", { threadId: 1 });
    return editor;
  },
};

async function atPrint(door: keyof typeof doors) {
  const editor = await doors[door]();
  const { line, frame } = await editor.stopped();
  expect(line).toBe(9);
  await editor.breakAt(program, []);
  return { editor, frame };
}

async function watch(editor: DapClient, asked: object) {
  const { dataId } = await editor.ask("dataBreakpointInfo", asked);
  return (await editor.ask("setDataBreakpoints", { breakpoints: [{ dataId }] })).breakpoints[0];
}

describe.each(["a live session", "a replay"] as const)("in %s", (door) => {
  test("stepBack passes over a call, unless it is asked for a statement", async () => {
    const { editor } = await atPrint(door);
    expect(editor.capabilities).toMatchObject({
      supportsStepBack: true,
      supportsRestartFrame: true,
      supportsDataBreakpoints: true,
    });
    expect((await editor.step("stepBack")).line).toBe(8);
    expect(await editor.type("state.gain")).toBe("10");
    await editor.ask("stepBack", { threadId: 1, granularity: "statement" });
    expect((await editor.stopped()).frame.name).toBe("spoil");
    await editor.type(".back out");
    expect((await editor.stopped()).line).toBe(7);
  });

  test("reverseContinue meets a breakpoint, and restartFrame goes to a caller's start", async () => {
    const { editor } = await atPrint(door);
    await editor.breakAt(program, [{ line: 4, condition: "by > 100" }]);
    const hit = await editor.step("reverseContinue");
    expect(hit).toMatchObject({ reason: "breakpoint", line: 4 });
    expect((await editor.locals(hit.frame.id)).by.value).toBe("1000");
    const [, caller] = (await editor.ask("stackTrace", { threadId: 1 })).stackFrames;
    await editor.ask("restartFrame", { frameId: caller.id });
    expect(await editor.stopped()).toMatchObject({ reason: "restart", line: 7 });
    expect(await editor.type("state.gain")).toBe("1");
  });

  test("a data breakpoint on an element in the variables view stops in both directions", async () => {
    const { editor, frame } = await atPrint(door);
    const { state } = await editor.locals(frame.id);
    const { variables } = await editor.ask("variables", state);
    const { variablesReference } = variables.find(({ name }) => name === "taps");
    expect((await watch(editor, { variablesReference, name: "1" })).verified).toBe(true);
    const hit = { reason: "data breakpoint", line: 4 };
    const writes = [];
    for (const move of ["reverseContinue", "reverseContinue", "continue"]) {
      const stop = await editor.step(move);
      expect(stop).toMatchObject(hit);
      writes.push(/from (.*)\./.exec(stop.text)[1]);
    }
    expect(writes).toEqual(["11 to 1001", "0 to 11", "11 to 1001"]);
  });

  test("the console goes to a print, and from there to a last write", async () => {
    const { editor } = await atPrint(door);
    await editor.type(".seek 1");
    expect(await editor.stopped()).toMatchObject({ reason: "goto", line: 1 });
    if (door === "a replay") await editor.type(".seek output gain 1000");
    else await editor.ask("continue", { threadId: 1 });
    expect((await editor.stopped()).line).toBe(9);
    await editor.type(".write state.gain");
    expect((await editor.stopped()).line).toBe(3);
    expect(editor.output()).toContain("from 10 to 1000");
    await expect(editor.type(".seek there")).rejects.toMatchObject(refusal("INVALID_ARGUMENT"));
  });
});

test("an editor is told that it shows the past, while the script waits for it", async () => {
  const { editor } = await atPrint("a live session");
  const { description, frame } = await editor.step("stepBack");
  expect(description).toMatch(/^In the past, at point \d+$/);
  expect(editor.output()).toContain("You are looking at the past.");
  expect(editor.events("scopebus/status").at(-1).past).toBe(true);
  const [{ variablesReference }] = (await editor.ask("scopes", { frameId: frame.id })).scopes;
  await expect(
    editor.ask("setVariable", { variablesReference, name: "state", value: "0" }),
  ).rejects.toMatchObject(refusal("UNSUPPORTED"));

  const present = await editor.step("continue");
  expect([present.line, present.description]).toEqual([9, undefined]);
  expect(editor.events("scopebus/status").at(-1).past).toBeUndefined();
  expect(editor.output("stdout")).toBe("");
  await editor.ask("continue", { threadId: 1 });
  await editor.take("terminated");
  expect(editor.output("stdout")).toContain("gain 1000");
});

test("an editor in the past follows a script that someone else moves on", async () => {
  const { agent, sessionId } = await lab.paused(program);
  await agent.call("debug_step_over", {});
  const editor = await lab.attach({ sessionId });
  expect((await editor.stopped()).line).toBe(11);
  expect((await editor.step("stepBack")).line).toBe(1);
  await agent.call("debug_step_over", {});
  const { line, description } = await editor.stopped();
  expect([line, description]).toEqual([12, undefined]);
});

test("a data breakpoint stops a running script, and one that cannot work says why", async () => {
  const editor = await lab.launch({ program }, { [program]: [7] });
  const { frame } = await editor.stopped();
  const [, global] = (await editor.ask("scopes", { frameId: frame.id })).scopes;
  const hidden = { variablesReference: global.variablesReference, name: "state" };
  expect((await editor.ask("dataBreakpointInfo", hidden)).dataId).toBeNull();
  const breakpoints = [{ dataId: "state.gain", accessType: "read" }, { dataId: "nothing.here" }];
  const refused = { verified: false, message: expect.stringMatching(/\w/) };
  expect(await editor.ask("setDataBreakpoints", { breakpoints })).toMatchObject({
    breakpoints: [refused, refused],
  });

  const { id } = await watch(editor, { name: "state.gain", frameId: frame.id });
  const hit = { reason: "data breakpoint", line: 3, hitBreakpointIds: [id] };
  expect(await editor.step("continue")).toMatchObject(hit);
  await editor.ask("setDataBreakpoints", { breakpoints: [] });
  await editor.ask("continue", { threadId: 1 });
  await editor.take("terminated");
});

test("a file's script is run only with trust", async () => {
  const wary = lab.track(spawnDap(lab.stack));
  await wary.begin("attach", { replay: file });
  await wary.take("terminated");
  expect(wary.capabilities.supportsDataBreakpoints).toBe(false);
  expect(wary.output()).toMatch(/gain 1000.*"trust": true.*never stopped/s);

  const editor = lab.track(spawnDap(lab.stack));
  await editor.begin("attach", { replay: file, trust: true, point: 3 });
  expect((await editor.stopped()).line).toBe(7);
});

describe("in the terminal", () => {
  const type = async (flags: string[], ...lines: string[]) =>
    (await lab.stack.run(["replay", file, ...flags], { input: lines.join("\n") })).stdout;
  const places = (text: string) => [...text.matchAll(/gain\.ajs:(\d+) in/g)].map(([, n]) => +n);

  test("each move of the past is a command", async () => {
    const moves = ["seek output gain", "back over", "next", "write state.gain", "", "back out"];
    const watching = ["restart", "watch state.taps[1]", "continue"];
    const asking = ["trace 4 by; s.gain if by > 10", "history state.gain"];
    const text = await type(["--trust"], ...moves, ...watching, ...asking);
    expect(places(text)).toEqual([1, 9, 8, 9, 3, 3, 7, 7, 4]);
    expect(text).toContain("from 10 to 1000");
    expect(text).toMatch(/\d+ +1000 +1000\nLine 4 ran 2 times/);
    expect(text).toMatch(/point \d+ +gain\.ajs:3 +10\n *point \d+ +gain\.ajs:3 +1000/);
  });

  test.each([
    ["y", true],
    ["n", false],
    ["stack", false],
  ])("it asks before it runs a file's script, and is answered %s", async (answer, runs) => {
    const text = await type([], answer, "seek output gain");
    expect(text).toContain("Run it? [y/N]");
    expect(places(text).includes(9)).toBe(runs);
    expect(text.includes("scopebus replay --trust")).toBe(!runs);
  });
});
