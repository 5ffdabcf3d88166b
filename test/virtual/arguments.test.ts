import { endRuns, Run } from "./run.js";

afterEach(endRuns);

test.each([
  ["SetMarker(x, 'm')", "Host.SetMarker: the position"],
  ["ShowProgress('p', x)", "Host.ShowProgress: the total"],
  ["SetProgress(x)", "Host.SetProgress: the step"],
  ["CreateGraphicViewEx('v', x)", "Host.CreateGraphicViewEx: the kind"],
  ["ValueAt(1, x)", "Host.ValueAt: there is no position"],
  ["ValueAt(x, 0)", "Host.ValueAt: there is no channel"],
  ["AveValueAt(1, x, 3)", "Host.AveValueAt: there is no position"],
  ["AveValueAt(1, 5, x)", "Host.AveValueAt: the count"],
  ["new ActiveXObject('WScript.Shell').Popup('a', 0, 'b', x)", "Popup: the type"],
  ["fso.OpenTextFile('a.txt').Read(x)", "Read: the count"],
  ["fso.CreateTextFile('b.txt').WriteBlankLines(x)", "WriteBlankLines: the count"],
  ["fso.OpenTextFile('a.txt', x)", "OpenTextFile: the mode"],
])("%s does nothing but throw error 5 when x is no number", async (call, message) => {
  const run = await Run.finish(`var fso = new ActiveXObject("Scripting.FileSystemObject");
    fso.CreateTextFile("a.txt").Write("text"); ShowProgress("p", 9); ValueAt(1, 0);
    var wrong = [NaN, Infinity, -Infinity, null, "", " ", "abc", [], {}];
    for (var n = 0, x; n < wrong.length; n++) {
      x = wrong[n];
      try { ${call}; } catch (e) { ReportOut((e.number & 0xffff) + " " + e.message); }
    }`);
  const refusal = expect.stringContaining(`5 ${message}`);
  expect(run.entries.map(({ text }) => text)).toEqual(Array(9).fill(refusal));
  expect(run.all("analyzer").flatMap(({ updates }) => updates)).toMatchObject([{ total: 9 }]);
});

test("a value counts as a number only if it spells one", async () => {
  const run = await Run.finish(`SetMarker("0", "a"); SetMarker(" 2.5 ", "b");
    var g = CreateGraphic("g", "", 0); g.AddPoint(0, null); g.AddPoint(1, ""); g.AddPoint(2, "0");`);
  expect(run.all("analyzer").flatMap(({ updates }) => updates)).toMatchObject([
    { position: 0 },
    { position: 2.5 },
    { kind: "series" },
    { y: [null, null, 0] },
  ]);
});
