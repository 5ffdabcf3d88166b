// A Windows bench as it comes, with no configuration and no host program, and its commands.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadProfile } from "../../native-worker/engines/com/load-profile.js";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { ADDON_ABI } from "../../protocols/wire/versions.js";
import { describeWith } from "../rigs/needs.js";
import { windowsPath, wineStartMs } from "../rigs/wine.js";
import { classes, labPcNeeds } from "./rigs/lab-pc.js";
import { Lab } from "./rigs/lab.js";

describeWith(labPcNeeds, "a Windows bench", () => {
  let lab: Lab;
  const call = (name: string, args = {}) => lab.mcp.call(name, { bench: "win", ...args });
  beforeAll(async () => void (lab = await Lab.start({ win: {} })), wineStartMs);
  afterAll(() => lab.stop());

  test("runs a TypeScript analyzer on the virtual engine, under Windows paths", async () => {
    const source = join(packageRoot, "examples/battery/src/battery.ts");
    const line =
      readFileSync(source, "utf8")
        .split("\n")
        .findIndex((text) => text.includes("ReportOut")) + 1;
    const dataFile = lab.stack.temp.write(
      "Запись 1.csv",
      "Time,Battery\n0,12.6\n0.1,6.25\n0.2,13.9\n",
    );
    let stop = await call("debug_launch", {
      program: source,
      dataFile,
      breakpoints: [{ source, lines: [line] }],
    });
    if (stop.modals) {
      await call("ui_modal_click", { hwnd: stop.modals[0].hwnd, controlId: 1 });
      stop = await lab.mcp.call("debug_wait_for_paused");
    }
    expect(stop.frames[0]).toMatchObject({ source, line, sourceOrigin: "mapped" });
    await lab.mcp.call("debug_set_breakpoints", { source, lines: [] });
    expect(await lab.mcp.call("debug_continue")).toMatchObject({
      reason: "exited",
      output: expect.stringContaining("6.25"),
    });
  });

  test("lets a script there write and read files", async () => {
    const program = lab.script(
      "files.ajs",
      "var fs = new ActiveXObject('Scripting.FileSystemObject'), path = fs.BuildPath(Host.CurPath, 'out.txt');",
      "var out = fs.CreateTextFile(path); out.Write('kept'); out.Close();",
      "Host.ReportOut(fs.OpenTextFile(path).ReadAll());",
    );
    expect(await call("debug_launch", { program, stopOnEntry: false })).toMatchObject({
      output: "kept",
    });
  });

  test("leaves remote_host to the virtual engine", async () => {
    expect(await call("remote_host")).toMatchObject({
      program: expect.stringContaining("virtual"),
    });
  });

  test("says how to supply what oscilloscope-v5 lacks", async () => {
    await expect(
      call("debug_launch", { engine: "com", program: lab.script("a.ajs", "1;") }),
    ).rejects.toMatchObject({
      code: "UNSUPPORTED",
      message: expect.stringMatching(/oscilloscope-v5.*calls\.continue.*events\.stopped/),
      remedy: expect.stringMatching(/com probe "\{176ED004.*adapter engine/),
    });
  });

  test("gives the addon's version and build time to system_abi_check", async () => {
    expect(await call("system_abi_check")).toMatchObject({
      compatKind: "ok",
      compatReason: expect.stringContaining(`addon's ABI, ${ADDON_ABI}`),
      buildTime: expect.stringMatching(/20\d\d/),
    });
  });

  describe("system_preflight_check", () => {
    const dll = "C:\\windows\\system32\\jscript.dll";
    const gone = "C:\\gone\\pdm.dll";
    const elsewhere = windowsPath(join(packageRoot, "package.json"));
    const pdm = `CLSID\\${classes.scriptDebugger}\\InprocServer32`;
    const scope = "CLSID\\{176ED004-4A4D-439F-BDEC-5A78CC5BFC7B}\\LocalServer32";
    const exe = "C:\\Program Files (x86)\\USB Oscilloscope\\Oscilloscope.exe /automation";

    test.each([
      ["nothing", null, null, null, null, "script-debugger-not-registered"],
      ["a 64-bit debugger", dll, null, null, null, "ok"],
      ["a 32-bit debugger and program", null, elsewhere, null, exe, "ok"],
      ["a debugger whose file is gone", gone, null, exe, null, "script-debugger-file-missing"],
      [
        "a 32-bit debugger that is only in System32",
        null,
        dll,
        null,
        exe,
        "script-debugger-file-missing",
      ],
      ["a debugger of the other width", dll, null, null, exe, "script-debugger-not-registered"],
    ])("with %s in the registry", async (_what, pdm64, pdm32, scope64, scope32, verdict) => {
      await lab.pc.register({
        [pdm]: pdm64,
        [`Wow6432Node\\${pdm}`]: pdm32,
        [scope]: scope64,
        [`Wow6432Node\\${scope}`]: scope32,
      });
      const result = await call("system_preflight_check");
      const comRegistered = Boolean(scope64 ?? scope32);
      expect(result).toMatchObject({
        ok: verdict === "ok",
        verdict,
        oscilloscope: { comRegistered },
      });
      if (!result.ok)
        expect(result).toMatchObject({
          downloadUrl: expect.any(String),
          userHints: expect.arrayContaining([expect.stringContaining("pdm.dll")]),
        });
    });
  });

  describe("scopebus com probe", () => {
    test("drafts a loadable profile from the members and events that it prints", async () => {
      const draft = lab.stack.temp.at("draft.json");
      const { code, stdout } = await lab.pc.scopebus([
        "com",
        "probe",
        "StandIn.Debugger",
        "--draft",
        windowsPath(draft),
      ]);
      expect(code).toBe(0);
      expect(stdout).toContain(
        "14  GetChildren(handle: int32, start: int32, count: int32, total: ref int32): variant",
      );
      expect(stdout).toMatch(
        /Events: IFirstEvents[^]*3 {2}Output\(text: string, category: string\)/,
      );
      expect(await loadProfile(draft)).toMatchObject({
        classes: { debugger: classes.first },
        calls: {
          launch: { member: "Launch", arguments: ["$program", "$dataFile", "$stopOnEntry"] },
          stepOut: { member: "StepOut" },
          children: { arguments: ["$handle", "$start", "$count", { out: "total", type: "int32" }] },
        },
        events: { ended: { member: "Finished", arguments: ["reason", "exitCode", "message"] } },
      });
      expect(lab.pc.host.calls).toEqual([]);
    });

    test("reads a class that we did not write", async () => {
      const { stdout } = await lab.pc.scopebus(["com", "probe", "Scripting.Dictionary"]);
      expect(stdout).toMatch(/Exists\(Key: ref variant\): boolean[^]*Events: none[^]*"version": 1/);
    });

    test("says why it cannot", async () => {
      const { code, stderr } = await lab.pc.scopebus([
        "com",
        "probe",
        "00000000-1111-2222-3333-444444444444",
      ]);
      expect([code, stderr]).toEqual([1, expect.stringContaining("The class is not registered")]);
    });
  });
});
