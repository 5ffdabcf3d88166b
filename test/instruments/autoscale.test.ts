import { dialectNames } from "../../native-worker/instruments/vendors/index.js";
import { startStack, type Stack } from "../rigs/stack.js";

let stack: Stack;
let client;

const simulate = "tektronix";
const limits = {
  voltsPerDiv: { min: 1, max: 2 },
  offsetV: { max: 10 },
  secondsPerDiv: { min: 1e-3 },
};
const instruments = {
  ...Object.fromEntries(dialectNames.map((simulate) => [simulate, { simulate }])),
  fast: { simulate, signals: ["dc", "square,frequencyHz=1e7,lowV=-0.05,highV=0.05"] },
  slow: { simulate, signals: ["square,frequencyHz=2,lowV=20,highV=45"] },
  supply: { simulate, signals: ["dc,volts=5"] },
  dead: { simulate, signals: ["dc"] },
  limited: { simulate, limits },
  watched: { simulate, readOnly: true },
};

beforeAll(async () => {
  stack = await startStack({ config: { instruments } });
  client = await stack.connect();
});
afterAll(() => stack?.stop());

const on = (instrument: string, operation: string, args = {}) =>
  client.call(operation, { instrument, ...args });

const scrambled = {
  channels: [
    { channel: 1, enabled: false, voltsPerDiv: 0.002, offsetV: -7, coupling: "ac" },
    { channel: 2, voltsPerDiv: 10, offsetV: 30 },
  ],
  ...{ secondsPerDiv: 2e-8, delayS: 0.3 },
  trigger: { channel: 3, slope: "falling", levelV: 9, sweep: "normal" },
};

test.each(dialectNames)("a scrambled %s scope ends with the same settings", async (name) => {
  await on(name, "device_configure", scrambled);
  const near = (value: number) => expect.closeTo(value, 0);
  expect(await on(name, "device_autoscale")).toMatchObject({
    found: true,
    settings: {
      channels: [
        { enabled: true, coupling: "dc", voltsPerDiv: 1, offsetV: near(1.5) },
        { enabled: true, voltsPerDiv: 1, offsetV: near(0) },
        { enabled: true, voltsPerDiv: 0.5, offsetV: near(0) },
        { enabled: true, voltsPerDiv: 0.05, offsetV: expect.closeTo(12, 1) },
      ],
      ...{ secondsPerDiv: 5e-4, delayS: 0 },
      trigger: { channel: 1, slope: "rising", levelV: expect.closeTo(1.5, 1) },
    },
  });
  const { measurements, notes } = await on(name, "device_capture");
  expect(measurements.map(({ frequencyHz }) => Math.round(frequencyHz / 100))).toEqual([
    10, 10, 10, 30,
  ]);
  expect(notes).toBeUndefined();
});

test("a small, fast signal is found on whichever channel has it, and the depth stays", async () => {
  await on("fast", "device_configure", { depth: 1e6 });
  const { channels, settings } = await on("fast", "device_autoscale");
  expect(channels.map(({ signal }) => signal)).toEqual(["none", "varying", "none", "none"]);
  expect(settings).toMatchObject({
    channels: [{ enabled: false }, { enabled: true, voltsPerDiv: 0.02 }, {}, {}],
    ...{ secondsPerDiv: 5e-8, depth: 1e6, trigger: { channel: 2 } },
  });
});

test("a large, slow signal is found", async () => {
  expect((await on("slow", "device_autoscale", { channels: [1] })).settings).toMatchObject({
    channels: [{ voltsPerDiv: 5, offsetV: expect.closeTo(32.5, -0.5) }, {}, {}, {}],
    secondsPerDiv: 0.2,
  });
});

test("a steady level is shown, and said to give no trigger", async () => {
  expect(await on("supply", "device_autoscale", { channels: [1] })).toMatchObject({
    channels: [{ signal: "steady", max: expect.closeTo(5, 1) }],
    settings: { channels: [{ voltsPerDiv: 2 }, {}, {}, {}] },
    notes: [expect.stringContaining("nothing can trigger")],
  });
});

test("with no signal it says so, and puts the settings back", async () => {
  const { settings } = await on("dead", "device_configure", scrambled);
  expect(await on("dead", "device_autoscale")).toMatchObject({
    found: false,
    notes: [expect.stringContaining("There is no signal")],
  });
  expect((await on("dead", "device_status")).settings).toEqual(settings);
});

test("it keeps within the bench's limits, and to the channels that it is given", async () => {
  const before = (await on("limited", "device_status")).settings;
  const { settings } = await on("limited", "device_autoscale", { channels: [3, 4] });
  expect(settings).toMatchObject({ secondsPerDiv: 1e-3, trigger: { channel: 3 } });
  expect(settings.channels).toMatchObject([
    ...before.channels.slice(0, 2),
    { voltsPerDiv: 1 },
    { voltsPerDiv: 1, offsetV: 10 },
  ]);
});

test("a read-only scope is refused", async () => {
  await expect(on("watched", "device_autoscale")).rejects.toMatchObject({ code: "FORBIDDEN" });
});
