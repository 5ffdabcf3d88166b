// The signals that a simulator can be given, from the bench's configuration and the command line.
import { benchConfig } from "../../native-worker/config.js";
import { runCli } from "../rigs/cli.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { TempFolder } from "../rigs/temp.js";

const folder = new TempFolder();
let stack: Stack;
let client;

beforeAll(async () => {
  folder.write("ramp.csv", "Time (s),A (V)\n0,0\n0.001,1\n0.002,2\n0.003,1\n");
  const simulate = "keysight";
  const instruments = {
    engine: { simulate, signals: ["crank,rpm=3000", "ramp.csv", { kind: "dc", volts: 2.5 }] },
    glitchy: { simulate, signals: ["glitch,every=3,widthS=2e-5"] },
    limited: { simulate, limits: { probe: { max: 10 } } },
  };
  stack = await startStack({ config: folder.write("bench.json", JSON.stringify({ instruments })) });
  client = await stack.connect();
});
afterAll(async () => {
  await stack?.stop();
  folder.remove();
});

test("signals take the channels in order, and a file's path starts from the configuration", async () => {
  await client.call("device_configure", { instrument: "engine", secondsPerDiv: 5e-3 });
  const { dataFile } = await client.call("device_capture", { instrument: "engine" });
  expect((await client.call("data_measure", { dataFile })).channels).toMatchObject([
    { name: "CH1" },
    { frequencyHz: expect.closeTo(250, 0), max: expect.closeTo(2, 1), mean: expect.closeTo(1, 1) },
    { mean: expect.closeTo(2.5, 1), peakToPeak: 0 },
  ]);
  const turn = { dataFile, channel: 1, fromS: -1e-4, toS: 0.0199, slope: "rising" };
  expect((await client.call("data_edges", turn)).total).toBe(58);
});

test("a glitch is in one acquisition of every three", async () => {
  const totals = [];
  for (let count = 0; count < 6; count++) {
    const { dataFile } = await client.call("device_capture", { instrument: "glitchy" });
    totals.push((await client.call("data_edges", { dataFile })).total);
  }
  const usual = Math.min(...totals);
  expect(totals.slice(3)).toEqual(totals.slice(0, 3));
  expect(totals.slice(3).toSorted((a, b) => a - b)).toEqual([usual, usual, usual + 2]);
});

test("a simulated instrument takes raw SCPI, unless that would get round its limits", async () => {
  const ask = (instrument) => client.call("device_scpi", { instrument, command: "*IDN?" });
  expect((await ask("simulated")).reply).toContain("SIMULATED");
  await expect(ask("limited")).rejects.toMatchObject({ code: "FORBIDDEN" });
});

test.each([
  [["uart,baud=fast"], "baud"],
  [["morse"], "uart"],
  [["missing.csv"], "missing.csv"],
  [["i2c", "uart", "i2c"], "No channel is left"],
])("simulate-scope refuses the signals %j", async (signals, message) => {
  const flags = signals.flatMap((signal) => ["--signal", signal]);
  const { code, stderr } = await runCli(["simulate-scope", "--port", "0", ...flags]);
  expect(stderr).toContain(message);
  expect(code).not.toBe(0);
});

test("a real instrument cannot be given signals", () => {
  const instruments = { scope: { address: "127.0.0.1:5025", signals: ["uart"] } };
  expect(benchConfig.safeParse({ instruments }).error?.message).toContain("only with simulate");
});
