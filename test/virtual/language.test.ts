import iconv from "iconv-lite";
import { readProgram } from "../../native-worker/engines/virtual/syntax/program.js";
import { TempFolder } from "../rigs/temp.js";
import { endRuns, Run } from "./run.js";

const temp = new TempFolder();
afterEach(endRuns);
afterAll(() => temp.remove());

test.each([
  ["let a = 1;", "`let` is not in JScript"],
  ["const a = 1;", "`const` is not in JScript"],
  ["class A {}", "`class` is not in JScript"],
  ["var f = (a) => a;", "An arrow function"],
  ["var f = () => 1;", "An arrow function"],
  ["var s = `a`;", "A template string"],
  ["for (var a of []);", "`for … of`"],
  ["f(...a);", "`...`"],
  ["a?.b;", "`?.` or `??`"],
  ["var o = { a: 1, };", "A trailing comma"],
  ["var o = { get a() {} };", "A getter or setter"],
  ["promise.catch(f);", "reserves `catch`"],
  ["var o = { default: 1 };", "reserves `default`"],
  ["var enum;", "reserves `enum`"],
  ["var r = /a/y;", "Invalid regular expression flag"],
  ["var s = 'open;", "Unterminated string"],
  ["if (a) b = {}; else }", "Unexpected token"],
  ["function A.b(){}A.b();", "needs a space or `;`"],
  ["/*@cc_on @else @*/", "@else has no @if"],
  ["/*@if (process.exit()) @end @*/", "not a conditional compilation expression"],
])("%s is refused, with its line and the reason", async (line, reason) => {
  const error = await readProgram(temp.write("a b.apn", `var ok;\n${line}\n`)).catch((e) => e);
  expect(error).toMatchObject({ code: "SCRIPT_ERROR", message: expect.stringContaining(reason) });
  expect(error.message).toMatch(/^a b\.apn:2:\d+: /);
});

test("JScript's own syntax runs with every statement in its place", async () => {
  const script = `function A() {}
function A.prototype.b() { return "b"; }
if (false) {}; else { ReportOut(new A().b()); }
if (false) A = {}; else ReportOut("@if (1)");
/*@cc_on @set @level = (1 + 1)
  @if (@_jscript_version < 5) ReportOut("old"); @elif (@level == 2) ReportOut(@level); @else @*/
ReportOut("other"); /*@end @*/ /*@license kept */ var isIE = /*@cc_on!@*/false;
try { A.b(1) = 2; } catch (e) { ReportOut(isIE); } debugger;`;
  const run = await Run.start(script);
  expect((await run.stop()).frames[0]).toMatchObject({ line: 8, column: 52 });
  expect(run.output).toBe("b@if (1)2true");
});

test("a method of a top-level function is defined from the start", async () => {
  const script = `ReportOut(new A().b() + A.c());
function A.prototype.b() { debugger; return "b"; }function A.c(){ return "c"; }function A() {}
var o = {}; function o.d() { return "d"; } ReportOut(o.d());`;
  const run = await Run.start(script);
  expect((await run.stop()).frames[0]).toMatchObject({
    name: "A.prototype.b",
    line: 2,
    column: 28,
  });
  await run.runToEnd();
  expect(run.output).toBe("bcd");
});

test("an analyzer runs as ES3 with built-ins that it may extend", async () => {
  const { output } = await Run.finish(`"use strict";
    var absent = [this.JSON, this.console, this.Promise, this.Map, this.Float64Array, this.setTimeout,
      this.globalThis, [].forEach, [].indexOf, "".trim, Object.keys, Array.isArray, Date.now,
      Math.trunc, Function.prototype.bind, new Date().toISOString, this.process, this.require];
    Array.prototype.sum = function () { return this[0] + this[1]; };
    undeclared = [1, 2].sum();
    var int = new Error(7, "seven");
    ReportOut([absent.join(""), undeclared, int.number, int.description, parseInt("010")]);`);
  expect(output).toBe(",3,7,seven,8");
});

test("a modern .js script runs until its timers and promises are done", async () => {
  const script = `const wait = (ms) => new Promise((done) => setTimeout(done, ms));
    (async () => {
      await wait(1);
      console.log("%d V", 5, JSON.stringify({ a: [1].at(-1) }));
      console.error(typeof process, typeof require);
    })();`;
  const run = await Run.start(script, { name: "a.js", breakpoints: [3] });
  await run.stop();
  expect((await run.go("over")).line).toBe(4);
  expect(await run.runToEnd()).toEqual({
    reason: "exited",
    exitCode: 0,
    point: expect.any(Number),
  });
  expect(run.entries).toEqual([
    { category: "stdout", text: '5 V {"a":1}\n', point: 8 },
    { category: "stderr", text: "undefined undefined\n", point: 9 },
  ]);
});

test.each([
  ["utf8", false, "\n"],
  ["utf8", true, "\r\n"],
  ["utf16le", true, "\r\n"],
  ["utf16be", true, "\n"],
  ["utf16le", false, "\n"],
  ["utf16be", false, "\r\n"],
  ["win1251", false, "\r\n"],
])("%s (mark: %s) gives the same lines and text", async (encoding, addBOM, lineEnd) => {
  const lines = ["// Пропуски", "", 'var текст = "Цилиндр №1";', "ReportOut(текст);"];
  const bytes = iconv.encode(lines.join(lineEnd), encoding, { addBOM });
  const run = await Run.start(bytes, { name: "мой скрипт.ajs", breakpoints: [4] });
  expect(await run.stop()).toMatchObject({ line: 4, values: { текст: '"Цилиндр №1"' } });
});

test("a rejected promise that is handled may be a script's last value", async () => {
  const script = "const failed = Promise.reject(1); failed.catch(() => {}); failed;";
  expect((await Run.finish(script, { name: "a.js" })).ending.reason).toBe("exited");
});

test.each(["", "// nothing\n", "function unused() {}"])("%j runs and ends", async (script) => {
  expect((await Run.finish(script, { stopOnEntry: true })).ending.reason).toBe("exited");
});
