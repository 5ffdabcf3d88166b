// The bench `local` with no configuration, used from a folder that is none of its roots.
import { symlinkSync } from "node:fs";
import { execFileSync } from "node:child_process";
import { cleanEnv, runCli } from "../rigs/cli.js";
import { startMcp, type Mcp } from "../rigs/mcp.js";
import { describeWith } from "../rigs/needs.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { TempFolder } from "../rigs/temp.js";
import { compile, needsDebugpy, needsLldb, python } from "./rig.js";

describeWith([...needsDebugpy, ...needsLldb], "a launch with no set-up", () => {
  const project = new TempFolder();
  let stack: Stack;
  let mcp: Mcp;
  const run = (args: object) => mcp.call("debug_launch", { stopOnEntry: false, ...args });

  beforeAll(async () => {
    stack = await startStack({ env: { XDG_DATA_HOME: project.path, HOME: project.path } });
    mcp = await startMcp(stack, { cwd: project.path });
    execFileSync(python, ["-m", "venv", "--without-pip", project.at(".venv")]);
    project.write("tool.py", "import sys\nprint(sys.argv[1:])\n");
  });
  afterAll(async () => {
    await mcp?.close();
    await stack?.stop();
    project.remove();
  });

  test("runs Python in the project's environment, with arguments, input and a masked secret", async () => {
    const text =
      "import os, sys\nprint(sys.prefix, sys.argv[1], input(), len(os.environ['API_KEY']))";
    project.write("main.py", text);
    const env = { API_KEY: "hunter2" };
    const { output } = await run({ program: "main.py", args: ["-v"], stdin: "Ada\n", env });
    expect(output).toContain(`${project.at(".venv")} -v Ada 7`);
    expect(JSON.stringify(await mcp.call("session_events"))).not.toContain("hunter2");
  });

  test("runs a program in the folder that cwd names", async () => {
    project.write("data/where.py", "import os\nprint(os.getcwd())\n");
    const { output } = await run({ program: "data/where.py", cwd: "data" });
    expect(output).toContain(`${project.at("data")}\n`);
  });

  test("works from `scopebus mcp` on an empty home", async () => {
    const env = cleanEnv({ SCOPEBUS_HOME: project.at("empty-home") });
    const fresh = await startMcp({ env }, { cwd: project.path });
    try {
      const breakpoints = [{ source: "tool.py", lines: [2] }];
      expect(await fresh.call("debug_launch", { program: "tool.py", breakpoints })).toMatchObject({
        reason: "breakpoint",
      });
    } finally {
      await fresh.close();
      await runCli(["down"], { env });
    }
  });

  test("is not offered by a shared bench", async () => {
    await stack.startWorker("shared");
    const { benches } = await mcp.call("bench_list");
    const { engines } = benches.find(({ name }) => name === "shared");
    expect(engines.map(({ name }) => name)).toEqual(["virtual"]);
  });

  test("runs a module that launch.json names", async () => {
    const entry = { name: "Tool", type: "debugpy", module: "tool", args: ["${workspaceFolder}"] };
    project.write(".vscode/launch.json", JSON.stringify({ configurations: [entry] }));
    expect((await run({ configuration: "Tool" })).output).toContain(`['${project.path}']`);
  });

  test("asks pytest for one case", async () => {
    project.write("pytest.py", "import sys\nprint(sys.argv[1:])\n");
    const { output } = await run({ program: "tool.py", test: "test_mean" });
    expect(output).toContain("tool.py::test_mean");
  });

  test("gives a binary its input", async () => {
    const text = '#include <stdio.h>\nint main(void) { int n = 0; scanf("%d", &n); return n; }\n';
    const program = compile(project.write("ask.c", text), project.at("ask"));
    expect(await run({ program, stdin: "7\n" })).toMatchObject({ reason: "exited", exitCode: 7 });
  });

  test("says how to install an adapter that is missing", async () => {
    await expect(run({ program: project.write("x.js", "process.exit(3)") })).rejects.toMatchObject({
      remedy: expect.stringContaining("js-debug-dap"),
    });
  });

  test("keeps a plain script on the virtual engine, and finds its breakpoint through a link", async () => {
    project.write("real/a.js", "var n = 1;\nn++;\n");
    symlinkSync(project.at("real"), project.at("link"));
    const breakpoints = [{ source: "real/a.js", lines: [2] }];
    expect(await run({ program: "link/a.js", breakpoints })).toMatchObject({
      reason: "breakpoint",
    });
  });

  test("doctor fails a configured adapter that does not start", async () => {
    const adapters = { py: { command: [python, "-m", "absent.adapter"] } };
    const config = project.write("bench.json", JSON.stringify({ adapters }));
    const { stdout } = await stack.run(["doctor", "--config", config]);
    expect(stdout).toMatch(/FAIL +The adapter py /);
    expect(stdout).toContain("The adapter debugpy works.");
  });
});
