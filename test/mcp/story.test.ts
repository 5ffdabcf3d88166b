// The main job, from end to end, as an agent does it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { lineOf } from "../programs/project.js";
import { startMcp, type Mcp } from "../rigs/mcp.js";
import { describeWith, shared, sharedFile } from "../rigs/needs.js";
import { startStack, type Stack } from "../rigs/stack.js";

const RECORDING = "waveforms/picoscope-engine-start-battery.csv";
const program = join(packageRoot, "examples/battery/src/battery.ts");
const line = (fragment: string) => lineOf(readFileSync(program, "utf8"), fragment);
const local = (stop, name: string) => stop.locals.find((each) => each.name === name);

describeWith(
  [shared(RECORDING)],
  "an agent debugs a TypeScript analyzer over a real recording",
  () => {
    let stack: Stack;
    let mcp: Mcp;
    beforeAll(async () => {
      stack = await startStack();
      mcp = await startMcp(stack);
      // From here on the client holds each result to its output schema.
      await mcp.client.listTools();
    });
    afterAll(async () => {
      await mcp?.close();
      await stack?.stop();
    });

    test("its finished run is exported, verified, replayed and checked", async () => {
      const { sessionId } = await mcp.call("debug_launch", {
        program,
        dataFile: sharedFile(RECORDING),
        breakpoints: [{ source: program, lines: [line("ShowReport")] }],
      });
      await mcp.call("ui_modal_dismiss", {
        hwnd: (await mcp.call("ui_modal_list")).modals[0].hwnd,
        mode: "ok",
      });
      const { seq } = await mcp.call("debug_wait_for_paused");
      expect(await mcp.call("debug_continue")).toMatchObject({ reason: "exited" });
      const { report } = await mcp.call("analyzer_results");
      expect(report).toContain("Lowest voltage 6.160667 V");

      const { file } = await mcp.call("session_export", { sessionId, file: "battery.scopebus" });
      expect(await stack.run(["audit", "verify", file])).toMatchObject({
        code: 0,
        stdout: expect.stringContaining("signed by this home's lab"),
      });
      const replayed = await mcp.call("session_replay", { file, at: seq });
      expect(local(replayed, "dip").value).toContain("6.160667");
      expect((await mcp.call("analyzer_results")).report).toBe(report);
      expect(await stack.run(["check", file, "--program", program])).toMatchObject({ code: 0 });
    });

    test("an agent's whole debugging session survives SIGKILL", async () => {
      const lines = [line("CreateConfigure"), line("lowest = volts"), line("ShowReport")];
      const dataFile = sharedFile(RECORDING);
      const first = await mcp.call("debug_launch", {
        program,
        dataFile,
        breakpoints: [{ source: program, lines }],
      });
      const { sessionId } = first;
      expect(first).toMatchObject({ state: "paused", reason: "breakpoint" });
      expect(first.frames[0]).toMatchObject({
        name: "main",
        source: program,
        line: lines[0],
        sourceOrigin: "mapped",
      });
      expect(first.text).toBe('const form = Host.CreateConfigure("Battery test");');
      expect((await mcp.call("debug_step_over")).frames[0].line).toBe(lines[0] + 1);

      const blocked = await mcp.call("debug_continue");
      expect(blocked).toMatchObject({
        state: "running",
        modals: [{ title: "Battery test", signature: "configure" }],
      });
      const { hwnd, controls } = blocked.modals[0];
      const { controlId } = controls.find(({ label }) => label === "Lowest allowed, V");
      expect(await mcp.call("ui_modal_fill", { hwnd, controlId, text: "7.5" })).toEqual({
        previousText: "9.6",
      });
      await mcp.call("ui_modal_click", { hwnd, controlId: 1 });

      const inLoop = await mcp.call("debug_wait_for_paused");
      expect(inLoop.frames.slice(0, 2).map(({ name }) => name)).toEqual(["findLowest", "main"]);
      expect(local(inLoop, "count").value).toBe("13000");
      expect(local(inLoop, "lowest").value).toBe("12.30192");
      const stepped = await mcp.call("debug_step_over");
      expect(local(stepped, "lowest")).toMatchObject({
        value: local(inLoop, "volts").value,
        changed: true,
      });

      await mcp.call("debug_set_breakpoints", { source: program, lines: [lines[2]] });
      expect(await mcp.call("debug_continue")).toMatchObject({
        state: "paused",
        text: "Host.ShowReport();",
      });
      const results = await mcp.call("analyzer_results");
      expect(results.report).toMatch(
        /^Lowest voltage 6\.160667 V at [\d.]+ s\nThat is below the limit of 7\.5 V\n$/,
      );
      expect(results.markers).toEqual([{ position: results.links[0].position, label: "Lowest" }]);
      expect(results.charts).toMatchObject([
        { title: "Voltage", series: [{ name: "Battery", pointCount: 500 }] },
      ]);

      const before = await mcp.call("session_events", { limit: 10_000 });
      expect(before.events.filter(({ type }) => type === "stopped")).toHaveLength(5);
      await stack.kill();
      await stack.restart();

      const after = await mcp.call("session_events", { sessionId, limit: 10_000 });
      expect(after.events.slice(0, before.events.length)).toEqual(before.events);
      expect(after.events.map(({ seq }) => seq)).toEqual(after.events.map((_, index) => index + 1));
      expect(await mcp.call("debug_current_state")).toMatchObject({
        sessionId,
        state: "terminated",
        reason: "bench-restarted",
      });
      expect((await mcp.call("analyzer_results")).report).toBe(results.report);
      expect(await mcp.call("debug_launch", { program, dataFile })).toMatchObject({
        reason: "entry",
      });
    });
  },
);
