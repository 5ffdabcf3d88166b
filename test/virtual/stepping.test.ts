import { endRuns, Run } from "./run.js";

afterEach(endRuns);

const loop = `var total = 0;

function add(value) {
  var sum = total + value;
  return sum;
}
for (var i = 0; i < 5; i++) {
  total = add(i);
}
Host.ReportOut("total " + total);
`;

const wholeLine = (line: number) => [{ start: [line, 1], end: [line + 1, 1] }] as never;

describe("steps", () => {
  test("each kind of step leads from the entry stop to its place", async () => {
    const run = await Run.start(loop, { stopOnEntry: true });
    expect(await run.stop()).toMatchObject({ reason: "entry", line: 1 });
    expect(await run.go("over")).toMatchObject({ reason: "step", line: 7 });
    expect((await run.go("over", wholeLine(7))).line).toBe(8);
    const inside = await run.go("into");
    expect(inside.frames.map(({ name, line }) => [name, line])).toEqual([
      ["add", 4],
      ["(global)", 8],
    ]);
    expect(inside.values).toEqual({ value: "0", sum: "undefined" });
    expect((await run.go("out")).frames).toHaveLength(1);
    expect((await run.go("over", wholeLine(7))).line).toBe(8);
    expect(await run.go("over")).toMatchObject({ line: 7, values: { total: "1", i: "1" } });
    expect(await run.runToEnd()).toEqual({
      reason: "exited",
      exitCode: 0,
      point: expect.any(Number),
    });
    expect(run.output).toBe("total 10");
  });

  test("a step stops only in the script's own statements", async () => {
    const run = await Run.start("Host.ReportOut(1);\nHost.valueat(1, 0);\n", {
      stopOnEntry: true,
    });
    await run.stop();
    expect((await run.go("into")).line).toBe(2);
    expect(run.output).toBe("1");
    expect((await run.runToEnd("into")).reason).toBe("exited");
  });

  test("a breakpoint and a debugger statement each end a step over a call", async () => {
    const script = "function f() {\n  var a = 1;\n  debugger;\n}\nf();\nvar done;";
    const run = await Run.start(script, { breakpoints: [5, 2] });
    await run.stop();
    expect(await run.go("over")).toMatchObject({ reason: "breakpoint", hitBreakpointIds: [2] });
    expect(await run.go("continue")).toMatchObject({ reason: "breakpoint", line: 3 });
  });

  test("a step over does not stop at a caught exception or in eval", async () => {
    const script = `function f() { try { null.x; } catch (e) { return 1; } }
      var a = f();
      var b = eval("var c = 2; c");
      var d = 3;`;
    const run = await Run.start(script, { breakpoints: [2] });
    await run.stop();
    expect(await run.go("over")).toMatchObject({ reason: "step", line: 3, values: { a: "1" } });
    expect(await run.go("into")).toMatchObject({ line: 4, values: { b: "2" } });
  });

  test.each(["for (;;);", "while (true) {}", "for (;;) Host.ValueAt(1, 1);", 'eval("for (;;);");'])(
    "%s can be paused, again and again, and ended",
    async (spin) => {
      const run = await Run.start(`Host.ReportOut("begun");\n${spin}`);
      await run.until(() => run.output === "begun");
      for (let round = 0; round < 2; round++) {
        await run.target.pause();
        expect(await run.stop()).toMatchObject({ reason: "pause", line: 2 });
        await run.target.resume("continue", {});
      }
      await run.target.end();
      expect(run.all("session.ended")).toEqual([
        { reason: "disconnected", point: expect.any(Number) },
      ]);
    },
  );
});

test("one step passes through a whole loop on one line", async () => {
  const script = "var s = 0;\nfor (var i = 0; i < 2000; i++) s += i;\nvar t = s;";
  const run = await Run.start(script, { breakpoints: [2] });
  await run.stop();
  expect(await run.go("over", wholeLine(2))).toMatchObject({ line: 3, values: { i: "2000" } });
});

test("a pause in a hot loop has all of its variables live", async () => {
  const script = `function spin(unused) {
    var going = true;
    for (var n = 0; going; n++) if (n === 3e7) Host.ReportOut("hot");
  }
  spin(42);`;
  const run = await Run.start(script);
  await run.until(() => run.output === "hot");
  await run.target.pause();
  expect((await run.stop()).values).toMatchObject({ unused: "42", going: "true" });
  await run.evaluate("going = false");
  expect((await run.runToEnd()).reason).toBe("exited");
});

test("a running script refuses to be stepped or read", async () => {
  const run = await Run.start("for (;;);");
  await expect(run.target.resume("over", {})).rejects.toMatchObject({ code: "NOT_PAUSED" });
  await expect(run.evaluate("1")).rejects.toMatchObject({ code: "NOT_PAUSED" });
});

describe("breakpoints", () => {
  test.each([false, true])("one on the first statement hits (stopOnEntry %s)", async (entry) => {
    const run = await Run.start(loop, { breakpoints: [1], stopOnEntry: entry });
    expect(await run.stop()).toMatchObject({ reason: "breakpoint", hitBreakpointIds: [1] });
    expect((await run.runToEnd()).reason).toBe("exited");
  });

  test("each is bound, moved or refused, with the reason", async () => {
    const run = await Run.start(loop, {
      breakpoints: [
        8,
        2,
        11,
        99,
        { line: 8, condition: "i >" },
        { line: 8, hitCondition: "often" },
        { source: "/other.ajs" },
      ],
    });
    const refused = (why: RegExp) => ({ verified: false, message: expect.stringMatching(why) });
    expect((await run.next("breakpoints.bound")).bindings).toMatchObject([
      { verified: true, at: { source: run.program, line: 8, column: 3 } },
      { verified: true, at: { line: 4 }, message: expect.stringMatching(/moved to line 4/) },
      refused(/past the last statement/),
      refused(/past the last statement/),
      refused(/not an expression/),
      refused(/not a hit condition/),
      refused(/not part of a.ajs/),
    ]);
  });

  test("a column picks a statement of a one-line bundle", async () => {
    const run = await Run.start("var a=1;var b=2;var c=3;", { breakpoints: [{ column: 17 }] });
    expect((await run.stop()).values).toEqual({ a: "1", b: "2", c: "undefined" });
  });

  test("a condition, a hit count and a logpoint can share a place", async () => {
    const run = await Run.start(loop, {
      breakpoints: [
        { line: 8, condition: "i === 3 // comment" },
        { line: 8, hitCondition: "%2" },
        { line: 8, logMessage: "i={i} {[total]} {nope}" },
      ],
    });
    expect(await run.stop()).toMatchObject({ values: { i: "1" }, hitBreakpointIds: [2] });
    expect(await run.go("continue")).toMatchObject({
      values: { i: "3" },
      hitBreakpointIds: [1, 2],
    });
    expect(run.entries).toHaveLength(4);
    expect(run.entries[3]).toEqual({
      category: "console",
      text: "i=3 [3] <ReferenceError: nope is not defined>\n",
    });
  });

  test("a hit count survives a configure, by id", async () => {
    const fourth = { id: 7, line: 8, hitCondition: "4" };
    const run = await Run.start(loop, { breakpoints: [fourth, { line: 4, hitCondition: "2" }] });
    await run.stop();
    await run.configure([{ line: 8, condition: "false" }, fourth]);
    expect(await run.go("continue")).toMatchObject({ values: { i: "3" }, hitBreakpointIds: [7] });
  });

  test("one can be set while the script runs", async () => {
    const run = await Run.start("var n = 0;\nfor (;;) {\n  n++;\n}");
    await run.configure([3]);
    expect(await run.stop()).toMatchObject({ reason: "breakpoint", line: 3 });
  });

  test("a condition that throws stops the script and says why", async () => {
    const run = await Run.start(loop, { breakpoints: [{ line: 8, condition: "nope > 1" }] });
    await run.stop();
    expect(run.output).toMatch(/condition threw ReferenceError: nope/);
  });

  test("a condition that never ends ends the session", async () => {
    const condition = "(function () { for (;;); })()";
    const { ending } = await Run.finish(loop, { breakpoints: [{ line: 8, condition }] });
    expect(ending.error?.code).toBe("TIMEOUT");
  });
});

describe("exceptions", () => {
  const script = `function fail(why) { throw new Error(why); }
    try { fail("caught"); var later = function () { fail("loose"); }; } catch (e) {}
    try { later = function () { fail("loose"); }; } catch (e) {}
    try { later(); } finally { Host.ReportOut("finally"); }`;

  test("an uncaught one stops where it is thrown, then ends the script", async () => {
    const run = await Run.start(script);
    expect(await run.stop()).toMatchObject({
      reason: "exception",
      values: { why: '"loose"' },
      exception: { name: "Error", message: "loose", uncaught: true },
    });
    expect(await run.runToEnd()).toMatchObject({
      reason: "exception",
      exitCode: 1,
      error: { code: "SCRIPT_ERROR", message: "a.ajs:1:28: Error: loose" },
    });
    expect(run.output).toMatch(/^finallyUncaught Error: loose\n +at fail \(a.ajs:1:28\)/);
    expect(run.output).not.toMatch(/node:/);
  });

  test("mode all stops at caught ones too, Host's among them", async () => {
    const run = await Run.start(`try { Host.ValueAt(9, 0); } catch (e) {}\n${script}`, {
      exceptions: "all",
    });
    expect((await run.stop()).exception).toMatchObject({
      message: expect.stringContaining("channel 9"),
      uncaught: false,
    });
    expect((await run.go("continue")).exception?.message).toBe("caught");
  });

  test("what is thrown need not be an Error", async () => {
    const run = await Run.start("throw 'plain';");
    expect((await run.stop()).exception).toMatchObject({ name: "string", message: "plain" });
    expect((await run.runToEnd()).error?.message).toBe("a.ajs: string: plain");
  });

  test.each([
    "setTimeout(() => { throw new Error('loose'); });",
    "(async () => { await 1; throw new Error('loose'); })();",
    "Promise.resolve().then(() => { throw new Error('loose'); });",
  ])("in a .js, %s is uncaught and a handled rejection is not", async (loose) => {
    const handled = "(async () => { await 1; throw new Error('handled'); })().catch(() => {});";
    const run = await Run.start(`${handled}\n${loose}`, { name: "a.js" });
    expect(await run.stop()).toMatchObject({ line: 2, exception: { message: "loose" } });
    expect((await run.runToEnd()).reason).toBe("exception");
  });
});

describe("in a class's static initializer", () => {
  const script = `const factor = 2;
class Probe {
  static gain = 10;
  static {
    this.scale = this.gain * factor;
  }
}`;

  test("a stop shows the class as `this` without complaining of the stack", async () => {
    const run = await Run.start(script, { name: "a.js", breakpoints: [5] });
    const { line, locals } = await run.stop();
    const { variables } = await run.page(
      locals.find(({ name }) => name === "this").variablesReference,
    );
    expect({ line, output: run.output }).toEqual({ line: 5, output: "" });
    expect(variables).toContainEqual(expect.objectContaining({ name: "gain", value: "10" }));
  });

  test("an expression sees the class and the variables around it", async () => {
    const run = await Run.start(script, { name: "a.js", breakpoints: [5] });
    await run.stop();
    expect((await run.evaluate("this.gain * factor")).result).toBe("20");
  });
});
