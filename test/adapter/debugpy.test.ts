import { spawn } from "node:child_process";
import { once } from "node:events";
import { describeWith } from "../rigs/needs.js";
import { debugpy, Driven, fixture, isAlive, needsDebugpy, python } from "./rig.js";

const samples = fixture("samples.py");
const at = (line: number, more = {}, source = samples) => ({ id: line, source, line, ...more });

afterEach(Driven.endAll);

describeWith(needsDebugpy, "debugpy", () => {
  test("debugs a program from its command alone", async () => {
    const run = await Driven.start(debugpy, { program: samples, breakpoints: [at(14)] });
    const first = await run.stop();
    expect(first).toMatchObject({ reason: "breakpoint", line: 14, hitBreakpointIds: [14] });
    expect(first.values).toEqual({ samples: "[2, 4, 6, 8, 10]" });
    const { variablesReference } = first.locals[0];
    const page = await run.target.variables({ variablesReference, start: 1, count: 2 });
    expect(page.variables.map(({ value }) => value)).toEqual(["4", "6"]);

    expect((await run.move("into")).frames.map(({ name }) => name)).toEqual([
      "mean",
      "main",
      "<module>",
    ]);
    await expect(run.target.variables({ variablesReference, start: 0, count: 1 })).rejects.toThrow(
      "not from the current stop",
    );
    await run.move("over");
    await run.evaluate("total = 5");
    await expect(run.evaluate("nothing")).rejects.toMatchObject({ code: "SCRIPT_ERROR" });

    expect(await run.runOut()).toEqual({ reason: "exited", exitCode: 0 });
    expect(run.output()).toBe("mean 7.0\n");
  });

  test("its socket inside the program has Nagle's algorithm turned off", async () => {
    const run = await Driven.start(debugpy, { program: samples, stopOnEntry: true });
    expect(await run.stop()).toMatchObject({ reason: "entry", line: 1 });
    const socket = "__import__('pydevd').get_global_debugger().writer.sock";
    expect((await run.evaluate(`bool(${socket}.getsockopt(6, 1))`)).result).toBe("True");
  });

  test.each([
    [{ hitCondition: "3" }, ["2"]],
    [{ hitCondition: "%2" }, ["1", "3"]],
    [{ condition: "sample > 4", hitCondition: ">=2" }, ["3", "4"]],
  ])("a breakpoint with %j stops when it should", async (behaviour, indexes) => {
    const breakpoints = [at(8, behaviour), at(15)];
    const run = await Driven.start(debugpy, { program: samples, breakpoints });
    const seen = [];
    for (let stop = await run.stop(); stop.line === 8; stop = await run.move("continue")) {
      seen.push(stop.values.index);
    }
    expect(seen).toEqual(indexes);
  });

  test("the program ends by the uncaught exception at which it stopped", async () => {
    const adapterArguments = { args: ["fail"] };
    const run = await Driven.start(debugpy, { program: samples, adapterArguments });
    expect(await run.stop()).toMatchObject({
      reason: "exception",
      line: 18,
      exception: { name: "ValueError", message: "out of range", uncaught: true },
    });
    expect(await run.runOut()).toEqual({ reason: "exception", exitCode: 1 });
  });

  test("at a breakpoint that two threads reach, the others can be listed and read", async () => {
    const program = fixture("two_threads.py");
    const run = await Driven.start(debugpy, { program, breakpoints: [at(9, {}, program)] });
    const first = await run.stop();
    const threads = await run.target.threads();
    expect(threads.map(({ name }) => name).sort()).toEqual(["CH1", "CH2", "MainThread"]);
    const main = threads.find(({ name }) => name === "MainThread");
    const stack = await run.target.stackTrace({ threadId: main.id, start: 0, count: 9 });
    expect(stack.frames.at(-1).name).toBe("<module>");
    expect(first.values.reading).toBe(`${first.values.channel}0`);
    await expect(run.move("over", 999)).rejects.toMatchObject({ code: "NOT_FOUND" });
  });

  test("a subprocess is debugged as a child session", async () => {
    const program = fixture("parent.py");
    const run = await Driven.start(debugpy, { program, breakpoints: [at(6, {}, program)] });
    expect((await run.stop()).values.role).toBe("'child'");
    expect((await run.runOut()).reason).toBe("exited");
    expect(run.output()).toBe("child ran\nparent ran\n");
  });

  test("runInTerminal runs the program, which can be paused and is gone after the end", async () => {
    const adapterArguments = { console: "integratedTerminal", args: ["spin"] };
    const run = await Driven.start(
      { ...debugpy, trace: true },
      { program: samples, adapterArguments },
    );
    await run.until(() => run.output().includes("mean 6.0"));
    expect(run.all("trace").map(({ message }) => message.command)).toContain("runInTerminal");
    await run.target.pause();
    expect((await run.stop()).reason).toBe("pause");
    const pid = Number((await run.evaluate("os.getpid()")).result);
    await run.target.end();
    expect(isAlive(pid)).toBe(false);
  });

  test.each(["the bench", "the client"])(
    "attaches at a port that %s names, and lets go",
    async (who) => {
      const script = [
        "import debugpy, runpy",
        "print(debugpy.listen(('127.0.0.1', 0))[1], flush=True)",
        "debugpy.wait_for_client()",
        `runpy.run_path(${JSON.stringify(samples)})`,
      ];
      const child = spawn(python, ["-c", script.join("\n")], {
        stdio: ["ignore", "pipe", "ignore"],
      });
      try {
        const port = Number(String((await once(child.stdout, "data"))[0]));
        const fixed = { preset: "debugpy", address: `127.0.0.1:${port}` };
        const [settings, connect] = who === "the bench" ? [fixed] : [debugpy, { port }];
        const run = await Driven.start(settings, {
          program: samples,
          stopOnEntry: true,
          breakpoints: [at(15)],
          adapterArguments: { request: "attach", connect },
        });
        expect(await run.stop()).toMatchObject({ reason: "breakpoint", values: { result: "6.0" } });
        const exit = once(child, "exit");
        await run.target.end();
        expect(await exit).toEqual([0, null]);
      } finally {
        child.kill("SIGKILL");
      }
    },
  );
});
