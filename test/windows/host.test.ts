// The com engine and its host program: starting, attaching, closing, and each way of failing.
import { readFileSync } from "node:fs";
import { describeWith } from "../rigs/needs.js";
import { linuxPath, wineStartMs } from "../rigs/wine.js";
import { classes, labPcNeeds } from "./rigs/lab-pc.js";
import { Lab, withProfile } from "./rigs/lab.js";

describeWith(labPcNeeds, "the com engine's host program", () => {
  let lab: Lab;
  let program: string;
  const call = (name: string, args = {}) => lab.mcp.call(name, args);
  const launch = (args = {}) => call("debug_launch", { bench: "win", program, ...args });
  const remoteHost = (action: string) => call("remote_host", { bench: "win", action });

  beforeAll(async () => {
    lab = await Lab.start({
      win: withProfile("first"),
      least: withProfile("least", { callTimeoutMs: 3000 }),
    });
    program = lab.script(
      "Мой скрипт.ajs",
      "var a = 1;",
      "a = a + 1;",
      "a = a * 5;",
      "Host.ReportOut(a + ' В');",
    );
  }, wineStartMs);
  afterAll(() => lab.stop());
  afterEach(async () => {
    lab.pc.onHost = undefined;
    await call("debug_disconnect").catch(() => undefined);
    await lab.pc.host?.kill();
  });

  test("a host that a launch started from the registry closes with the session", async () => {
    expect(await remoteHost("status")).toEqual({ running: false, program: lab.pc.program });
    expect(await launch()).toMatchObject({
      reason: "entry",
      frames: [{ source: program, line: 1 }],
    });
    expect(await remoteHost("status")).toMatchObject({ pid: lab.pc.host.pid, startedByUs: true });
    expect(await call("debug_continue")).toMatchObject({ state: "terminated", output: "10 В" });
    expect(await remoteHost("status")).toMatchObject({ running: false });
    expect(lab.pc.hosts).toEqual([expect.objectContaining({ leftInGoodOrder: true })]);
  });

  test("oscilloscopePath starts another copy", async () => {
    const oscilloscopePath = lab.pc.install("Portable.exe");
    await launch({ oscilloscopePath });
    const find = (name: string) =>
      lab.pc.inside(({ win32 }, name) => win32("findProcesses", { name }), name);
    expect([await find("portable.EXE"), await find("StandIn.exe")]).toEqual([
      [lab.pc.host.pid],
      [],
    ]);
    await call("debug_disconnect");
    expect(await find("Portable.exe")).toEqual([]);
  });

  test.each([
    ["C:\\nowhere\\Oscilloscope.exe", "BAD_FILE"],
    ["Oscilloscope.exe", "SETUP_FAILED"],
  ])("the oscilloscopePath %s is refused", async (oscilloscopePath, code) => {
    const refusal = { code, message: expect.stringContaining(oscilloscopePath) };
    await expect(launch({ oscilloscopePath })).rejects.toMatchObject(refusal);
  });

  test("a host that a person started is left as it was found", async () => {
    const host = await lab.pc.startHost();
    await launch({ breakpoints: [{ source: program, lines: [2] }] });
    await call("debug_disconnect");
    await call("debug_set_breakpoints", { source: program, lines: [] });
    expect(host.calls.map(([member]) => member)).toEqual(
      expect.arrayContaining(["Stop", "RemoveBreakpoint"]),
    );
    expect(await remoteHost("start")).toMatchObject({
      running: true,
      pid: host.pid,
      startedByUs: false,
    });
    await expect(remoteHost("stop")).rejects.toMatchObject({ code: "FORBIDDEN" });
    expect(await host.order("countSinks")).toEqual([0, 0, 0]);
  });

  test("one that remote_host started outlasts sessions, until it is stopped", async () => {
    const { pid } = await remoteHost("start");
    await launch({ stopOnEntry: false });
    expect(await remoteHost("status")).toMatchObject({ running: true, pid, startedByUs: true });
    expect(await remoteHost("stop")).toMatchObject({ running: false });
  });

  test("app_open_file gives it the file untouched, under its own name", async () => {
    const bytes = Buffer.from([0, 255, 13, 10, 26]);
    const dataFile = lab.stack.temp.write("Запись 1.mwf", bytes);
    expect(await call("app_open_file", { bench: "win", dataFile })).toMatchObject({
      running: true,
      openFile: dataFile,
    });
    const [[member, path]] = lab.pc.host.calls as string[][];
    expect([member, path]).toEqual(["LoadData", expect.stringMatching(/^Z:\\.*\\Запись 1\.mwf$/)]);
    expect(readFileSync(linuxPath(path))).toEqual(bytes);
    await expect(call("app_open_file", { bench: "least", dataFile })).rejects.toMatchObject({
      code: "UNSUPPORTED",
    });
  });

  test("a launch with no dataFile gets the waveform that is open only if it is its user's", async () => {
    const dataFile = lab.stack.temp.write("mine.csv", "time,volts\n0,1\n1,2\n");
    await call("app_open_file", { bench: "win", dataFile });
    const bo = await lab.stack.connect({ token: await lab.stack.addUser("bo", "operator") });
    await expect(bo.call("debug_launch", { bench: "win", program })).rejects.toThrow("of owner's");

    expect((await launch()).waveform).toContain(dataFile);
    expect(await lab.call("session_describe")).toMatchObject({ dataFile: { path: dataFile } });
    await call("debug_disconnect");
    await remoteHost("stop");
    expect((await launch()).waveform).toContain("not recorded");
  });

  test("a host that is killed while paused ends only its session", async () => {
    const { sessionId } = await launch();
    const log = await lab.follow({ sessionId });
    await lab.pc.host.kill();
    expect(await log.first("session.ended")).toMatchObject({
      reason: "failed",
      error: { code: "ENGINE_FAILED", message: expect.stringMatching(/host program .*has exited/) },
    });
    expect(await launch({ stopOnEntry: false })).toMatchObject({
      state: "terminated",
      output: "10 В",
    });
  });

  test("hung, it ends the session with the reason, while the worker answers others", async () => {
    const { sessionId } = await launch({
      bench: "least",
      breakpoints: [{ source: program, lines: [2] }],
    });
    const log = await lab.follow({ sessionId });
    await lab.pc.host.order("hang");
    const stuck = call("debug_continue").catch(() => undefined);
    expect(await call("system_preflight_check", { bench: "least" })).toMatchObject({ ok: true });
    expect((await log.first("session.ended")).error.message).toMatch(/hung: no answer to continue/);
    await Promise.all([stuck, lab.pc.host.exited]);
    await call("debug_set_breakpoints", { source: program, lines: [] });
  });

  test("a profile with only what is required offers only that", async () => {
    const lines = [2, { line: 3, condition: "a > 0" }];
    const stop = await launch({ bench: "least", breakpoints: [{ source: program, lines }] });
    expect(stop).toMatchObject({
      reason: "breakpoint",
      frames: [{ line: 2 }],
      locals: [{ name: "a", value: "1" }],
    });
    for (const [name, args] of [
      ["debug_step_over"],
      ["debug_evaluate", { expression: "a" }],
    ] as const) {
      await expect(call(name, args)).rejects.toMatchObject({ code: "UNSUPPORTED" });
    }
    const { breakpoints } = await call("debug_set_breakpoints", {
      source: program,
      lines: [lines[1], 4],
    });
    expect(breakpoints).toMatchObject([{ verified: false }, { verified: true }]);
    expect(await call("debug_continue")).toMatchObject({
      frames: [{ line: 4 }],
      locals: [{ value: "10" }],
    });
    await call("debug_set_breakpoints", { source: program, lines: [] });
  });

  test("an answer that the profile cannot read ends the session with a pointer to the probe", async () => {
    lab.pc.onHost = (host) =>
      void (host.members.Launch = () => void host.fire("Stopped", "entry", 1, "not JSON"));
    const error = await launch().then(
      (stop) => stop.error,
      (thrown) => thrown,
    );
    expect(error).toMatchObject({
      code: "ENGINE_FAILED",
      remedy: expect.stringContaining("com probe"),
    });
  });

  describe("that gives no event in 4 s", () => {
    const key = `CLSID\\${classes.scriptDebugger}\\InprocServer32`;
    beforeEach(() => void (lab.pc.onHost = (host) => void (host.members.Launch = () => undefined)));

    test("goes on, with a word of it, if the preflight finds nothing wrong", async () => {
      const { sessionId } = await launch({ timeoutMs: 0 });
      const { entries } = await (await lab.follow({ sessionId })).first("output");
      expect(entries).toEqual([
        { category: "console", text: expect.stringContaining("Preflight: ok") },
      ]);
    });

    test("fails the launch with the preflight's verdict", async () => {
      await lab.pc.register({ [key]: null });
      await expect(launch()).rejects.toMatchObject({
        code: "SETUP_FAILED",
        message: expect.stringContaining("script-debugger-not-registered"),
        remedy: expect.stringContaining("Visual Studio"),
      });
    });
  });
});
