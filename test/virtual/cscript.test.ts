// Wine's JScript shares no code with V8, so where the two print the same, the engine is faithful.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { stageWaveform } from "../../native-worker/engines/virtual/staged-waveform.js";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { describeWith } from "../rigs/needs.js";
import { Wine, wineNeeds, wineStartMs } from "../rigs/wine.js";
import { endRuns, Run } from "./run.js";

const fixtures = join(packageRoot, "test/fixtures/virtual");
const example = join(packageRoot, "examples/crankshaft/dist");
const dataFile = join(example, "crankshaft.csv");
const scripts = [
  ...readdirSync(fixtures).map((name) => join(fixtures, name)),
  join(example, "misfire.ajs"),
];

const show = `
function show() {
  var parts = [];
  for (var n = 0; n < arguments.length; n++) parts.push(String(arguments[n]));
  Host.ReportOut(parts.join(" | ") + "\\n");
}`;

/** As much of Host as the scripts use, over the same samples, with every form accepted. */
async function hostIn(folder: string) {
  const recording = await stageWaveform(folder, dataFile);
  const samples = new Float64Array(new Uint8Array(readFileSync(recording.samplesFile)).buffer);
  return `var __samples = "${samples.join()}".split(","), __count = ${recording.sampleCount};
    function __ignore() {}
    var Host = {
      Frequency: ${recording.samplesPerSecond}, NumberOfSamples: __count, Channels: ${recording.channels.length},
      ValueAt: function (channel, position) { return +__samples[(channel - 1) * __count + position]; },
      ReportOut: function (text) { WScript.Echo(text.replace(/\\n$/, "")); },
      CreateConfigure: function () {
        var values = {};
        return {
          AddItem: function (label, initial) { values[label] = /\\n/.test(initial) ? 0 : initial; },
          Configure: function () { return true; },
          GetValue: function (label) { return values[label]; }
        };
      },
      CreateGraphic: function () { return { AddPoint: __ignore }; },
      CreateGraphicView: function () { return { AddGraphic: __ignore, Update: __ignore }; },
      ShowProgress: __ignore, SetProgress: __ignore, HideProgress: __ignore,
      SetMarker: __ignore, ShowReport: __ignore
    };\n`;
}

async function onVirtual(script: string, options: object) {
  const run = await Run.start(script, options);
  if (script.includes("Configure")) {
    await run.target.dialogs?.dismiss((await run.next("dialog.opened")).hwnd, "ok");
  }
  expect((await run.next("session.ended")).reason).toBe("exited");
  return run.output;
}

describeWith(wineNeeds, "the virtual engine prints what Wine's cscript prints", () => {
  let wine: Wine;
  let host: string;
  /** Without the samples, which take Wine long to parse. */
  const plainHost = () => host.replace(/"[^"]*"/, '""');
  beforeAll(async () => {
    wine = await Wine.start();
    host = await hostIn(wine.folder.path);
  }, wineStartMs);
  afterEach(endRuns);
  afterAll(() => wine?.stop());

  test.each(scripts.map((path) => [basename(path), path]))("%s", async (_name, path) => {
    const script = readFileSync(path, "utf8") + show;
    const readsSamples = script.includes("ValueAt");
    const [ours, theirs] = await Promise.all([
      onVirtual(script, readsSamples ? { dataFile } : {}),
      wine.cscript((readsSamples ? host : plainHost()) + script),
    ]);
    expect(ours).toMatch(/\w/);
    expect(ours).toBe(theirs);
  });

  // docs/scripts.md lists these.
  test.each([
    ["0.1 + 0.2", "0.30000000000000004", "0.3"],
    ["1e21", "1e+21", "1E+21"],
    ["[10, 9].sort()", "10,9", "9,10"],
    ['"abc"[1]', "b", "undefined"],
    ["[1, 2, ].length", "2", "3"],
    ['"a,b".split(/(,)/)', "a,,,b", "a,b"],
    ['typeof /(a)|b/.exec("b")[1]', "undefined", "string"],
    ["new Date(0).toUTCString()", "Thu, 01 Jan 1970 00:00:00 GMT", "Thu, 1 Jan 1970 00:00:00 UTC"],
    ["(function () { var o = { b: 1, 2: 1 }; for (var k in o) return k; })()", "2", "b"],
    [
      "(function () { try { null.x; } catch (e) { return typeof e.number; } })()",
      "undefined",
      "number",
    ],
    ["(function () { if (0) { function f() {} } return typeof f; })()", "undefined", "function"],
  ])("%s differs", async (expression, ours, theirs) => {
    const script = `try { show(${expression}); } catch (e) { show("throws"); }${show}`;
    const printed = await Promise.all([onVirtual(script, {}), wine.cscript(plainHost() + script)]);
    expect(printed).toEqual([`${ours}\n`, `${theirs}\n`]);
  });
});
