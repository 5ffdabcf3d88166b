// Scripts that are valid, but deep in their syntax or on their stack.
import { endRuns, Run } from "./run.js";

afterEach(endRuns);

const around = (open: string, core: string, close: string) => (n: number) =>
  `${open.repeat(n)}${core}${close.repeat(n)}`;

/** Each is a statement that sets `r` to "ok", with a size just within the limit. */
const shapes: [string, number, (n: number) => string][] = [
  ["a concatenation", 99_990, (n) => `r = ${around("", "a", " + e")(n)};`],
  ["a chain of mixed operators", 2490, (n) => `r = ${around("", "0", " + z - z")(n)} || a;`],
  ["an else-if chain", 4980, around("if (z) r = 1; else ", "r = a;", "")],
  ["a chain of conditionals", 4980, (n) => `r = ${around("z ? 1 : ", "a", "")(n)};`],
  ["a member chain", 4980, (n) => `r = ${around("", "o", ".o")(n)}.a;`],
  ["a chain of calls", 2490, (n) => `r = ${around("", "o", ".f()")(n)}.a;`],
  ["calls within calls", 4980, (n) => `r = ${around("String(", "a", ")")(n)};`],
  ["parentheses", 4980, (n) => `r = ${around("(", "a", ")")(n)};`],
  ["arrays", 4980, (n) => `r = ${around("[", "a", "]")(n)} && a;`],
  ["objects", 2490, (n) => `r = ${around("{ a: ", "a", "}")(n)} && a;`],
  ["blocks", 4980, around("{", "r = a;", "}")],
  ["functions", 990, around("(function () {", "r = a;", "})();")],
];

const scriptOf = (statement: string) =>
  `var r, a = "ok", e = "", z = 0, o = { a: a, f: function () { return o; } }; o.o = o;
function main() { ${statement}
  ReportOut(r); }
main();`;

describe.each(shapes)("%s", (_shape, most, statement) => {
  test("can be debugged up to the limit", async () => {
    const run = await Run.start(scriptOf(statement(most)), { breakpoints: [3] });
    expect((await run.stop()).line).toBe(3);
    await run.runToEnd();
    expect(run.output).toBe("ok");
  });

  test("is refused past the limit, with its line", async () => {
    await expect(Run.start(scriptOf(statement(most + 30)), { name: "a.js" })).rejects.toMatchObject(
      {
        code: "TOO_LARGE",
        message: expect.stringMatching(/^a\.js:2:\d+: .* 5000 levels.* 100000 terms/),
      },
    );
  });
});

test("syntax that is too deep for any stack is refused likewise", async () => {
  await expect(Run.start(scriptOf("[".repeat(2e6)))).rejects.toMatchObject({
    code: "TOO_LARGE",
    message: expect.stringMatching(/^a\.ajs:2:\d+: The syntax is too deep/),
  });
});

test("a mistake that follows deep syntax is reported as itself", async () => {
  await expect(Run.start(`var s = 1${" + 1".repeat(50_000)};\nlet t;`)).rejects.toMatchObject({
    code: "SCRIPT_ERROR",
    message: expect.stringContaining("a.ajs:2:5: `let`"),
  });
});

test.each([2, 3])(
  "a breakpoint stops a script whose stack has room for under %i calls",
  async (calls) => {
    // Wide frames fill the stack in few calls, which keeps the pause quick.
    const names = Array.from({ length: 1000 }, (_, n) => `v${n} = ${n}`);
    const script = `var left = ${calls};
    function dive() { var ${names.join()}; try { dive(); } catch (e) {} if (--left == 0)
      ReportOut("reached"); }
    dive();`;
    const run = await Run.start(script, { breakpoints: [3], exceptions: "none" });
    expect(await run.stop()).toMatchObject({ line: 3, hitBreakpointIds: [1], locals: [] });
    expect(run.output).toContain("too full for its variables to be read");
    await expect(run.evaluate("1")).rejects.toMatchObject({ code: "TOO_LARGE" });
    expect(await run.runToEnd()).toMatchObject({ reason: "exited" });
  },
);

test("a breakpoint in a function with 100,000 locals stops it", async () => {
  const names = Array.from({ length: 100_000 }, (_, n) => `v${n} = ${n}`);
  const run = await Run.start(`function f() { var ${names.join()};\nReportOut(v7); }\nf();`, {
    breakpoints: [2],
  });
  expect(await run.stop()).toMatchObject({ line: 2, totalLocals: 100_000, values: { v7: "7" } });
});

test("a first call on a full stack, which may abort V8, is at worst a stack overflow", async () => {
  const run = await Run.start('function f() { try { f(); } catch (e) { ReportOut("a"); } } f();');
  const { error } = await run.next("session.ended");
  expect(error?.message ?? run.output).toMatch(/Maximum call stack|^a$/);
});
