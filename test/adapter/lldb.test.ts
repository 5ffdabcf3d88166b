import { execFileSync } from "node:child_process";
import { describeWith } from "../rigs/needs.js";
import { TempFolder } from "../rigs/temp.js";
import { compile, Driven, fixture, isAlive, lldb, needsLldb } from "./rig.js";

/** lldb-dap starts lldb-server, which starts the program. */
const parentOf = (pid: number) => Number(execFileSync("ps", ["-o", "ppid=", "-p", String(pid)]));

const source = fixture("samples.c");

describeWith(needsLldb, "lldb-dap", () => {
  const folder = new TempFolder();
  const program = folder.at("samples");
  beforeAll(() => void compile(source, program));
  afterEach(Driven.endAll);
  afterAll(() => folder.remove());

  test("enters at main, evaluates expressions and pages an array", async () => {
    const run = await Driven.start(lldb, { program, stopOnEntry: true });
    expect(await run.stop()).toMatchObject({ reason: "entry", line: 15 });
    await run.target.configure({ breakpoints: [{ id: 1, source, line: 18 }], exceptions: "all" });
    expect((await run.move("continue")).values.result).toBe("30");
    expect((await run.evaluate("result + 1")).result).toBe("31");

    const { variablesReference } = await run.evaluate("ramp");
    const page = await run.target.variables({
      variablesReference: variablesReference,
      start: 998,
      count: 5,
    });
    expect(page).toMatchObject({ total: 1000, variables: [{ value: "998" }, { value: "999" }] });
    expect(await run.runOut()).toEqual({ reason: "exited", exitCode: 3 });
    expect(run.output()).toBe("sum 30\n");
  });

  test("a hit condition means that hit alone, though lldb would stop at each later one", async () => {
    const breakpoints = [{ id: 1, source, line: 9, hitCondition: "2" }];
    const run = await Driven.start(lldb, { program, breakpoints });
    expect((await run.stop()).values).toMatchObject({ index: "1", total: "2" });
    expect((await run.runOut()).reason).toBe("exited");
  });

  test("a crash of the program is an exception", async () => {
    const run = await Driven.start(lldb, { program, adapterArguments: { args: ["crash"] } });
    const { reason, line, exception } = await run.stop();
    expect([reason, line, exception.message]).toEqual([
      "exception",
      20,
      expect.stringContaining("SIGSEGV"),
    ]);
    expect(exception.uncaught).toBe(true);
    expect((await run.runOut()).reason).toBe("exception");
  });

  test("a program that was paused dies with its killed adapter", async () => {
    const run = await Driven.start(lldb, { program, adapterArguments: { args: ["spin"] } });
    await run.until(() => run.output().includes("sum 30"));
    await run.target.pause();
    expect((await run.stop()).reason).toBe("pause");

    const pid = Number((await run.evaluate("(int)getpid()")).result);
    const adapter = parentOf(parentOf(pid));
    expect(parentOf(adapter)).toBe(process.pid);
    process.kill(adapter, "SIGKILL");
    expect((await run.ending()).error.message).toContain("SIGKILL");
    expect(isAlive(pid)).toBe(false);
  });

  test("a program that is missing fails the launch, in the adapter's words", async () => {
    await expect(Driven.start(lldb, { program: folder.at("absent") })).rejects.toMatchObject({
      code: "ENGINE_FAILED",
      message: expect.stringMatching(/refused launch.*absent/),
    });
  });
});
