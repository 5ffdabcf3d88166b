// Adapters as users meet them: behind a whole stack, through the official MCP client.
import { appendFileSync, cpSync, readFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import { connectDap } from "../rigs/dap.js";
import { startMcp } from "../rigs/mcp.js";
import { describeWith } from "../rigs/needs.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { eventually } from "../audit/rig.js";
import {
  compile,
  debugpy,
  fixture,
  isAlive,
  lldb,
  needsDebugpy,
  needsLldb,
  pidsIn,
  scripted,
} from "./rig.js";

describeWith([...needsDebugpy, ...needsLldb], "adapters behind a stack", () => {
  let stack: Stack;
  let mcp: Awaited<ReturnType<typeof startMcp>>;
  let samples: string;

  beforeAll(async () => {
    const adapters = {
      python: { ...debugpy, trace: true },
      uploaded: { ...debugpy, uploads: true },
      c: lldb,
      iscope: scripted(),
      crashing: scripted("crash=next"),
    };
    stack = await startStack({ config: { adapters } });
    mcp = await startMcp(stack);
    cpSync(fixture(""), stack.temp.path, { recursive: true });
    samples = stack.temp.at("samples.py");
  });
  afterAll(async () => {
    await mcp?.close();
    await stack?.stop();
  });

  const printed = async () =>
    (await mcp.call("debug_read_output")).entries.map(({ text }) => text).join("");

  test("the MCP tools debug Python with its raw traffic logged", async () => {
    const breakpoints = [{ source: samples, lines: [8] }];
    expect(
      await mcp.call("debug_launch", { program: samples, engine: "python", breakpoints }),
    ).toMatchObject({
      reason: "breakpoint",
      text: "total += sample",
      frames: [{ name: "mean", line: 8, sourceOrigin: "adapter" }, {}, {}],
    });
    expect((await mcp.call("debug_step_over")).locals).toContainEqual(
      expect.objectContaining({ name: "total", value: "2", changed: true }),
    );
    await mcp.call("debug_evaluate", { expression: "total = 12" });
    expect((await mcp.call("debug_snapshot")).locals).toContainEqual(
      expect.objectContaining({ name: "total", value: "12" }),
    );
    const { body } = await mcp.call("debug_custom_request", { command: "pydevdSystemInfo" });
    expect(body.python.version).toMatch(/^3\./);

    await mcp.call("debug_set_breakpoints", { source: samples, lines: [] });
    expect(await mcp.call("debug_continue")).toMatchObject({ state: "terminated", exitCode: 0 });
    expect(await printed()).toContain("mean 8.0");

    const read = async (type: string) =>
      (await mcp.call("session_events", { types: [type], limit: 1000 })).events.map((e) => e.data);
    expect((await read("trace"))[0]).toMatchObject({
      channel: "dap.sent",
      message: { command: "initialize" },
    });
    expect(await read("command.accepted")).toContainEqual(
      expect.objectContaining({ command: { kind: "custom", command: "pydevdSystemInfo" } }),
    );
  });

  test("they debug C, with the source line read on the bench", async () => {
    const source = stack.temp.at("samples.c");
    const program = compile(source, stack.temp.at("samples"));
    // Larger than a script may be, as real binaries are.
    appendFileSync(program, Buffer.alloc(17 * 2 ** 20));
    const breakpoints = [{ source, lines: [{ line: 9, condition: "index == 3" }] }];
    const stop = await mcp.call("debug_launch", { program, engine: "c", breakpoints });
    expect(stop.text).toBe("total += samples[index];");
    expect((await mcp.call("debug_evaluate", { expression: "total" })).result).toBe("12");
    expect(await mcp.call("debug_continue")).toMatchObject({ reason: "exited", exitCode: 3 });
  });

  test("an editor's Python session can be replayed", async () => {
    const editor = await connectDap(stack);
    await editor.begin("launch", { program: samples, engine: "python" }, { [samples]: [8] });
    expect((await editor.stopped()).line).toBe(8);
    const { frame } = await editor.step("next");
    expect((await editor.locals(frame.id)).total.value).toBe("2");
    const [{ sessionId }] = (await mcp.call("session_list", { state: "paused" })).sessions;
    await editor.ask("disconnect");
    editor.vanish();

    expect((await mcp.call("session_replay", { sessionId })).text).toBe("total += sample");
    await mcp.call("debug_step_over");
    expect((await mcp.call("debug_evaluate", { expression: "total" })).result).toBe("2");
  });

  test("a worker that is killed takes with it an adapter that would not notice", async () => {
    const pids = stack.temp.at("pids.json");
    const adapters = { deaf: scripted("port=${port}", `pids=${pids}`) };
    const worker = await stack.startWorker("doomed", { config: { adapters } });
    await mcp.call("debug_launch", { bench: "doomed", engine: "deaf", program: samples });
    const [adapter, detached, child] = pidsIn(pids);
    process.kill(detached, "SIGKILL");
    await worker.kill();
    await eventually(async () => !isAlive(adapter) && !isAlive(child));
  });

  test("a program outside the roots runs only on an adapter that takes uploads", async () => {
    const program = fixture("samples.py");
    const launch = { program, breakpoints: [{ source: program, lines: [15] }] };
    await expect(mcp.call("debug_launch", { ...launch, engine: "python" })).rejects.toMatchObject({
      code: "FORBIDDEN",
    });
    const stop = await mcp.call("debug_launch", { ...launch, engine: "uploaded" });
    expect(stop.frames[0]).toMatchObject({ source: program, line: 15 });
    expect((await mcp.call("debug_evaluate", { expression: "__file__" })).result).toContain(
      stack.home,
    );
    await mcp.call("debug_disconnect");
  });

  test("iscope is given copies of the source, script, map and waveform, in their places", async () => {
    const map = { version: 3, sources: ["../src/a.ts"], names: [], mappings: "AAAA" };
    const program = stack.temp.write("job/src/a.ts", "let a: number = 1;\n");
    stack.temp.write("job/dist/a.ajs", "var a = 1;\n//# sourceMappingURL=a.ajs.map\n");
    stack.temp.write("job/dist/a.ajs.map", JSON.stringify(map));
    const stop = await mcp.call("debug_launch", {
      program,
      engine: "iscope",
      dataFile: stack.temp.write("job/waves/w.mwf", "opaque"),
      oscilloscopePath: "C:\\iScope\\Oscilloscope.exe",
      adapterArguments: { wave: "${dataFile}" },
    });
    expect(stop.frames[0].source).toBe(program);

    const given = JSON.parse((await mcp.call("debug_evaluate", { expression: "?" })).result);
    expect(given.oscilloscopePath).toBe("C:\\iScope\\Oscilloscope.exe");
    expect(given.program).not.toBe(program);
    expect(relative(dirname(given.program), given.wave)).toBe("../waves/w.mwf");
    expect(readFileSync(given.wave, "utf8")).toBe("opaque");
    const mapCopy = readFileSync(`${dirname(given.program)}/../dist/a.ajs.map`, "utf8");
    expect(JSON.parse(mapCopy).sources).toEqual(["../src/a.ts"]);
    await expect(mcp.call("debug_launch", { program, engine: "iscope" })).rejects.toMatchObject({
      code: "BENCH_BUSY",
    });
    await mcp.call("debug_disconnect");
  });

  test("iscope is not launched with a waveform that it would not be told of", async () => {
    const program = stack.temp.write("job/b.ajs", "var b;");
    const dataFile = stack.temp.write("job/unread.mwf", "opaque");
    await expect(
      mcp.call("debug_launch", { program, engine: "iscope", dataFile }),
    ).rejects.toMatchObject({
      code: "INVALID_ARGUMENT",
      remedy: expect.stringContaining("${dataFile}"),
    });
  });

  test("a crash ends that session, with the adapter's stderr", async () => {
    await mcp.call("debug_launch", { program: samples, engine: "crashing" });
    expect(await mcp.call("debug_step_over")).toMatchObject({
      state: "terminated",
      error: { code: "ENGINE_FAILED", message: expect.stringContaining("last words") },
    });
  });

  test("a viewer may not send an adapter requests", async () => {
    const { sessionId } = await mcp.call("debug_launch", { program: samples, engine: "crashing" });
    const viewer = await stack.connect({ token: await stack.addUser("vi", "viewer") });
    await expect(
      viewer.call("debug_custom_request", { sessionId, command: "environment" }),
    ).rejects.toMatchObject({ code: "FORBIDDEN" });
  });
});
