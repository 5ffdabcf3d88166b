// The com engine, through MCP, a Linux broker and Wine, on both of the stand-in's interfaces.
import { join } from "node:path";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { engineContract } from "../engines/contract.js";
import { jscriptPrograms } from "../engines/jscript.js";
import { describeWith } from "../rigs/needs.js";
import { wineStartMs } from "../rigs/wine.js";
import { labPcNeeds } from "./rigs/lab-pc.js";
import { Lab, withProfile } from "./rigs/lab.js";

describeWith(labPcNeeds, "the com engine", () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await Lab.start({ first: withProfile("first"), second: withProfile("second") });
    await lab.pc.startHost();
  }, wineStartMs);
  afterAll(() => lab.stop());

  describe.each(["first", "second"])("with the %s profile", (bench) => {
    engineContract("com", () => ({
      call: (operation, args) => lab.call(operation, args),
      ...jscriptPrograms(lab.stack.temp, { bench }),
      capabilities: [
        "pause",
        "evaluate",
        "setVariable",
        "conditionalBreakpoints",
        "hitBreakpoints",
        "logpoints",
        "exceptionBreakpoints",
      ],
    }));

    const launch = (program: string, more = {}) =>
      lab.call("debug_launch", { bench, program, ...more });

    test("a breakpoint on the first statement hits", async () => {
      const source = lab.script("first.ajs", "var a = 1;", "a++;");
      const stop = await launch(source, {
        breakpoints: [{ source, lines: [1] }],
        stopOnEntry: false,
      });
      expect(stop).toMatchObject({ reason: "breakpoint", frames: [{ source, line: 1 }] });
      await lab.call("debug_set_breakpoints", { source, lines: [] });
      await lab.call("debug_disconnect");
    });

    test("a script's fault is reported as the script's own", async () => {
      const program = lab.script("bad.ajs", "var a = ;");
      const error = { code: "SCRIPT_ERROR", message: expect.stringContaining("bad.ajs") };
      await expect(launch(program)).rejects.toMatchObject(error);

      await launch(lab.script("throws.ajs", "throw new Error('boom');"), { stopOnEntry: false });
      expect(await lab.call("debug_continue")).toMatchObject({
        reason: "exception",
        state: "terminated",
        error: { code: "SCRIPT_ERROR", message: expect.stringContaining("boom") },
      });
    });

    test("a TypeScript analyzer runs with its waveform and a Win32 form", async () => {
      const dataFile = lab.stack.temp.write(
        "start.csv",
        "Time,Battery\n0,12.6\n0.1,6.25\n0.2,13.9\n",
      );
      const source = join(packageRoot, "examples/battery/src/battery.ts");
      expect(await launch(source, { dataFile })).toMatchObject({
        frames: [{ source, sourceOrigin: "mapped" }],
      });
      const [{ hwnd, signature }] = (await lab.call("debug_continue")).modals;
      expect(signature).toBe("configure");
      await lab.call("ui_modal_click", { bench, hwnd, controlId: 1 });
      expect((await lab.call("debug_wait_for_paused")).output).toContain("6.25");
      const { events } = await lab.call("session_events", { types: ["dialog.closed"] });
      expect(events).toMatchObject([{ data: { hwnd, answer: { controlId: 1 } } }]);
    });
  });
});
