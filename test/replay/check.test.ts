import { packageRoot } from "../../protocols/runtime/installation.js";
import { answerOf } from "../../protocols/text/dialog-answer.js";
import type { Client } from "../../services/client/index.js";
import { SUM } from "../broker/scripts.js";
import { MAIN, Project } from "../programs/project.js";
import { startBareWorker } from "../rigs/bare-worker.js";
import { eventIn, ofType } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";

const ANALYZER = `var form = Host.CreateConfigure("Gain");
form.AddItem("Gain", 1);
form.Configure();
var gain = Number(form.GetValue("Gain"));
var began = new Date().getTime();
var noise = Math.random();
var peak = 0;
for (var i = 0; i < Host.NumberOfSamples; i++) {
  var volts = Host.ValueAt(1, i) * gain;
  if (volts > peak) peak = volts;
}
Host.SetMarker(peak, "peak");
Host.ReportOut("peak " + peak + " noise " + noise + " at " + began + "\\n");
`;

/** A stand-in for a host program that shows two dialogs together, and ends when both are answered. */
const twoDialogs: any = {
  ...{ name: "com", kind: "com", exclusive: false, takesUploads: true },
  create(_launch, emit) {
    const button = {
      hwnd: 9,
      controlId: 1,
      className: "Button",
      text: "OK",
      isVisible: true,
      isEnabled: true,
    };
    let open = [1, 2].map((hwnd) => ({
      hwnd,
      title: `Box ${hwnd}`,
      signature: "unknown",
      controls: [button],
    }));
    const end = async () => emit({ type: "session.ended", data: { reason: "exited" } });
    const click = async (hwnd: number) => {
      const answer = answerOf(
        open.find((each) => each.hwnd === hwnd),
        1,
      );
      open = open.filter((each) => each.hwnd !== hwnd);
      emit({ type: "dialog.closed", data: { hwnd, answer } });
      if (open.length === 0) await end();
    };
    const start = async () => open.forEach((data) => emit({ type: "dialog.opened", data }));
    return {
      capabilities: [],
      dialogs: { list: async () => open, click },
      start,
      end: async () => undefined,
    };
  },
};

let stack: Stack;
let client: Client;
let file: string;

beforeAll(async () => {
  stack = await startStack();
  client = await stack.connect();
  const program = stack.temp.write("v1/gain.ajs", ANALYZER);
  const dataFile = stack.temp.write("wave.csv", "t,a\n0,1\n1,3\n2,2\n");
  const breakpoints = [{ source: program, lines: [{ line: 10, condition: "i == 1" }] }];
  const { modals } = await client.call("debug_launch", { program, dataFile, breakpoints });
  const { hwnd, controls } = modals[0];
  const { controlId } = controls.find(({ className }) => className === "Edit");
  await client.call("ui_modal_fill", { hwnd, controlId, text: "2.5" });
  await client.call("ui_modal_click", { hwnd, controlId: 1 });
  await client.call("debug_wait_for_paused", {});
  await client.call("debug_evaluate", { expression: "gain = 10" });
  await client.call("debug_step_over", {});
  expect((await client.call("debug_continue", {})).output).toContain("peak 20 ");
  ({ file } = await client.call("session_export", { file: stack.temp.at("gain.scopebus") }));
});
afterAll(() => stack.stop());

const version = (from: string, to: string) =>
  stack.temp.write("v2/gain.ajs", ANALYZER.replace(from, to));
const check = (program: string, more = {}) =>
  client.call("session_check", { file, program, ...more });

describe("check", () => {
  test.each([
    ["nothing", "", ""],
    ["a comment and a blank line", "var peak", "// The highest so far.\n\nvar peak"],
    ["a new local", "var peak = 0;", "var peak = 0;\nvar spare = 1;"],
    [
      "an equivalent line at a breakpoint",
      "if (volts > peak) peak = volts;",
      "// Keep it.\n  if (peak < volts) peak = volts;",
    ],
    [
      "a field before the one that was answered",
      "form.AddItem(",
      'form.AddItem("Offset", 0);\nform.AddItem(',
    ],
  ])("passes a script changed by %s, clock and random numbers and all", async (_what, from, to) => {
    const { same, difference, compared } = await check(version(from, to));
    expect({ same, difference, compared }).toEqual({ same: true, compared: 3 });
  });

  test.each([
    ["value", "peak", "* gain;", "* gain + 1;"],
    ["output", "output", '"peak "', '"top "'],
    ["output", "markers", "SetMarker(peak", "SetMarker(0"],
    ["path", undefined, "var i = 0", "var i = 2"],
    ["path", undefined, "Host.SetMarker", "Host.Missing"],
  ])("finds a difference in %s (%s)", async (kind, name, from, to) => {
    const { same, difference } = await check(version(from, to));
    expect([same, difference.kind, difference.name]).toEqual([false, kind, name]);
  });

  test("a tolerance forgives only a small difference", async () => {
    const program = version("* gain;", "* gain + 0.001;");
    expect((await check(program, { tolerance: 0.01 })).same).toBe(true);
    expect((await check(program, { tolerance: 0.0001 })).same).toBe(false);
  });

  test("a script that no longer ends is stopped by the budget", async () => {
    const { difference, sessionId } = await check(
      version("var peak = 0;", "while (gain) var peak = 0;"),
      {
        maxMs: 1500,
      },
    );
    expect(difference).toMatchObject({ kind: "budget", name: "maxMs" });
    expect((await client.call("debug_current_state", { sessionId })).state).toBe("terminated");
  });

  test("an exception that was always there passes, unless there is a budget", async () => {
    const program = stack.temp.write("throws.ajs", 'throw new Error("no");\n');
    await client.call("debug_launch", { program, stopOnEntry: false });
    const { sessionId } = await client.call("debug_continue", {});
    const again = (more) => client.call("session_check", { sessionId, program, ...more });
    expect(await again({})).toMatchObject({ same: true, exceptions: 1 });
    expect((await again({ maxExceptions: 0 })).difference).toMatchObject({ name: "maxExceptions" });
  });

  test("a pause, which lands by chance, does not fail an unchanged script", async () => {
    const program = stack.temp.write("paused.ajs", ANALYZER);
    const { sessionId } = await client.call("debug_launch", { program });
    const { modals } = await client.call("debug_continue", {});
    expect((await client.call("debug_pause", {})).reason).toBe("pause");
    await client.call("debug_continue", { timeoutMs: 0 });
    await client.call("ui_modal_click", { hwnd: modals[0].hwnd, controlId: 1 });
    await client.call("debug_wait_for_paused", {});
    expect(await client.call("session_check", { sessionId, program })).toMatchObject({
      same: true,
      compared: 2,
    });
  });

  test("exits 0, 1 or 2", async () => {
    const run = (program: string, recording = file) =>
      stack.run(["check", recording, "--program", program]);
    expect(await run(version("", ""))).toMatchObject({ code: 0 });
    expect(await run(version("* gain;", "* 3;"))).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("peak is 3 where it was 2.5"),
    });
    expect(await run(version("", ""), "missing.scopebus")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("BAD_FILE"),
    });
    expect(await stack.run(["check", file])).toMatchObject({ code: 2 });
  });
});

describe("check, of other kinds of recording", () => {
  const again = (program: string, sessionId: string) =>
    client.call("session_check", { sessionId, program });
  const straight = { stopOnEntry: false };
  const pressOk = async ({ modals: [{ hwnd }] }: any) => {
    await client.call("ui_modal_click", { hwnd, controlId: 1 });
    return client.call("debug_wait_for_paused", {});
  };

  test("it does not matter after which statement a marker was sent", async () => {
    const script = 'for (var i = 0; i < 150; i++) {\n  Host.SetMarker(i, "m");\n}\n';
    const program = stack.temp.write("markers.ajs", script);
    const launch = { program, ...straight };
    const { sessionId } = await client.call("debug_launch", launch);
    expect((await again(program, sessionId)).difference).toBeUndefined();
    stack.temp.write("markers.ajs", script.replace('"m"', '"n"'));
    expect((await again(program, sessionId)).difference).toMatchObject({ name: "markers" });
  });

  test.each(["cut off between stops", "paused"])("with recordSteps, it may be %s", async (how) => {
    const program = stack.temp.write("cut.ajs", ANALYZER.replace("Host.NumberOfSamples", "3"));
    const { sessionId } = await client.call("debug_launch", { program, recordSteps: true });
    await client.call("debug_continue", {});
    if (how === "paused") {
      await client.call("debug_pause", {});
      await pressOk(await client.call("debug_continue", { timeoutMs: 0 }));
    }
    await client.call("debug_disconnect", {});
    expect((await again(program, sessionId)).difference).toBeUndefined();
  });

  test("a breakpoint that was set at a pause cannot be judged", async () => {
    const script = "var n = 0;\nwhile (true) {\n  if (++n == 3) Host.ReportOut('x');\n}\n";
    const program = stack.temp.write("spin.ajs", script);
    const { sessionId } = await client.call("debug_launch", { program });
    await client.call("debug_continue", { timeoutMs: 0 });
    await eventIn(client, { sessionId }, ofType("output"));
    await client.call("debug_pause", {});
    await client.call("debug_set_breakpoints", { source: program, lines: [3] });
    await client.call("debug_continue", {});
    await client.call("debug_disconnect", {});
    await expect(again(program, sessionId)).rejects.toMatchObject({ code: "NOT_COMPARABLE" });
  });

  test("what a message box says, and a status, are results", async () => {
    const script =
      'Host.SetStatusText("idle");\nnew ActiveXObject("WScript.Shell").Popup("Battery good");\n';
    const program = stack.temp.write("says.ajs", script);
    const { sessionId } = await pressOk(
      await client.call("debug_launch", { program, ...straight }),
    );
    const differenceBy = async (from: string, to: string) =>
      (await again(stack.temp.write("says.ajs", script.replace(from, to)), sessionId)).difference;
    expect(await differenceBy("", "")).toBeUndefined();
    expect(await differenceBy("good", "bad")).toMatchObject({ name: "dialogs" });
    expect(await differenceBy("idle", "busy")).toMatchObject({ name: "status" });
  });

  test("two dialogs that are open at once are both answered", async () => {
    const endpoint = { url: stack.discovery.natsUrl, token: await stack.addBench("twins") };
    const worker = await startBareWorker(endpoint, stack.temp.at("twins"), [twoDialogs]);
    const asked = { bench: "twins", program: stack.temp.write("twins.ajs", "") };
    try {
      const { sessionId } = await client.call("debug_launch", { ...asked, ...straight });
      for (const hwnd of [1, 2])
        await client.call("ui_modal_click", { bench: "twins", hwnd, controlId: 1 });
      await eventIn(client, { sessionId }, ofType("session.ended"));
      await expect(
        client.call("session_check", { ...asked, sessionId, maxMs: 5000 }),
      ).rejects.toThrow(/they agree as far as their logs show/);
    } finally {
      await worker.close();
    }
  });

  test("edited TypeScript is judged only once it is built", async () => {
    const project = new Project();
    const program = project.at("src/main.ts");
    const build = (text: string) => {
      project.write("src/main.ts", text);
      project.esbuild("src/main.ts", "dist/main.ajs");
    };
    build(MAIN);
    const breakpoints = [{ source: program, lines: [{ line: 7, hitCondition: "2" }] }];
    await client.call("debug_launch", { program, breakpoints, recordSteps: true });
    await client.call("debug_step_out", {});
    const { sessionId } = await client.call("debug_continue", {});
    build(`// New.\n${MAIN}`);
    expect((await again(program, sessionId)).same).toBe(true);

    const cubes = MAIN.replace("value * value", "value * value * value");
    project.write("src/main.ts", cubes);
    await expect(again(program, sessionId)).rejects.toMatchObject({ code: "BAD_FILE" });
    build(cubes);
    expect((await again(program, sessionId)).same).toBe(false);
    project.remove();
  });

  test.each([
    ["battery/src/battery.ts", undefined],
    ["crankshaft/src/misfire.ts", `${packageRoot}/examples/crankshaft/dist/crankshaft.csv`],
  ])("the example %s passes unchanged", async (name, dataFile) => {
    const program = `${packageRoot}/examples/${name}`;
    let stop = await client.call("debug_launch", { program, dataFile, ...straight });
    while (stop.modals) stop = await pressOk(stop);
    expect(stop.reason).toBe("exited");
    expect((await again(program, stop.sessionId)).same).toBe(true);
  });
});

describe("session_compare", () => {
  async function record(name: string, script: string, moves: string[], launch = {}) {
    const { sessionId } = await client.call("debug_launch", {
      program: stack.temp.write(name, script),
      ...launch,
    });
    for (const move of moves) await client.callByName(`debug_${move}`, {});
    return sessionId;
  }
  const stoppingAt = (source: string, line: number) => ({
    breakpoints: [{ source, lines: [line] }],
  });

  test("gives the first stop at which two runs part", async () => {
    const toTheEnd = Array(5).fill("continue");
    const a = await record("a/sum.ajs", SUM, toTheEnd, stoppingAt("sum.ajs", 4));
    const b = await record(
      "b/sum.ajs",
      `// New.\n${SUM.replace("total + i;", "total + i + (i == 3);")}`,
      toTheEnd,
      stoppingAt("sum.ajs", 5),
    );
    const { file: copy } = await client.call("session_export", {
      sessionId: a,
      file: stack.temp.at("a.scopebus"),
    });
    expect((await client.call("session_compare", { a, b: copy })).same).toBe(true);
    expect((await client.call("session_compare", { a, b })).difference).toMatchObject({
      kind: "value",
      name: "next",
      a: { line: 4, value: "6" },
      b: { line: 5, value: "7" },
    });
  });

  test("refuses, with the reason, what cannot be compared", async () => {
    const a = await record("a/sum.ajs", SUM, ["step_over", "step_over"]);
    const source = stack.temp.at("a/sum.ajs");
    const refusals = [
      [await record("other.ajs", "var x = 1;\n", []), /different programs/],
      [
        await record("a/sum.ajs", SUM, ["step_over", "continue"]),
        /given over and the other continue/,
      ],
      [await record("a/sum.ajs", SUM, ["step_over"]), /cut off/],
      [await record("a/sum.ajs", SUM, [], { breakpoints: [{ source, lines: [4] }] }), /entry/],
    ] as const;
    for (const [b, reason] of refusals) {
      await expect(client.call("session_compare", { a, b })).rejects.toMatchObject({
        code: "NOT_COMPARABLE",
        message: expect.stringMatching(reason),
      });
    }
  });
});
