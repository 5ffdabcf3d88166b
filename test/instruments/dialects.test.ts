// Every driver against its simulator, over every transport, through a real stack.
import { PNG } from "pngjs";
import { transports } from "../../native-worker/instruments/transports/index.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { block, simulate, Tap } from "./bench.js";

const models = [
  { name: "rigol", dialect: "rigol", divisions: 12, deep: 1_200_000 },
  { name: "rigol-dho", dialect: "rigol", model: "DHO804", divisions: 10, deep: 1_000_000 },
  { name: "siglent", dialect: "siglent", divisions: 10, deep: 1_000_000 },
  { name: "siglent-hd", dialect: "siglent", model: "SDS824X HD", divisions: 10, deep: 1_000_000 },
  { name: "siglent-legacy", dialect: "siglent-legacy", divisions: 14, deep: 1_400_000 },
  { name: "keysight", dialect: "keysight", divisions: 10, deep: 1_000_000 },
  { name: "tektronix", dialect: "tektronix", divisions: 10, deep: 1_000_000 },
];
const scopes = transports.flatMap(({ name: transport }) =>
  models.map((model) => ({
    ...model,
    transport,
    name: transport === "tcp" ? model.name : `${model.name}-${transport}`,
  })),
);

let stack: Stack;
let client;
let simulators;
const taps: Record<string, Tap> = {};

beforeAll(async () => {
  simulators = await Promise.all(
    scopes.map(({ dialect, model, transport }) => simulate(dialect, model, transport)),
  );
  const instruments = {};
  for (const [at, { name, transport }] of scopes.entries()) {
    taps[name] = new Tap(simulators[at].port, transport);
    const address = await taps[name].listen();
    instruments[name] = { address, replyTimeoutMs: 30_000 };
    instruments[`${name}-impatient`] = { address, replyTimeoutMs: 300 };
  }
  stack = await startStack({ config: { instruments } });
  client = await stack.connect();
});

afterAll(async () => {
  await stack?.stop();
  Object.values(taps).forEach((tap) => tap.close());
  await Promise.all(simulators.map(({ process }) => process.stop()));
});

/** What the simulator has on channel 2. */
const sine = (timeS: number) =>
  2 * Math.sin(2000 * Math.PI * timeS) + 0.1 * Math.sin(6000 * Math.PI * timeS);
/** How each answers for a channel with a current probe. */
const AMPERES = {
  rigol: "AMP",
  keysight: "AMP",
  siglent: "A",
  "siglent-legacy": "C1:UNIT A",
  tektronix: '"A"',
};
const DATA = /DATA\?$|CURV\?|WF\?/;

describe.each(scopes)("$name", ({ name, dialect, divisions, deep, transport }) => {
  const call = (operation: string, args = {}, options = {}) =>
    client.call(operation, { instrument: name, ...args }, options);
  const onSine = {
    channels: [
      { channel: 1, enabled: false },
      { channel: 2, enabled: true, coupling: "dc", probe: 10, voltsPerDiv: 1, offsetV: 0.6 },
    ],
    secondsPerDiv: 2e-4,
    delayS: 1e-4,
    depth: 10_000,
    trigger: { channel: 2, slope: "rising", levelV: 0 },
  };

  async function expectSine({ dataFile }, sign = 1, fromS = undefined) {
    const { timesS, channels } = await client.call("data_read", { dataFile, fromS, limit: 10_000 });
    const errors = channels[0].values.map((volts, at) => Math.abs(volts - sign * sine(timesS[at])));
    expect(errors.length).toBeGreaterThan(1000);
    // Half a code of an 8-bit converter.
    expect(Math.max(...errors)).toBeLessThan(0.021);
  }

  test("is known by its *IDN?", async () => {
    const status = await call("device_status");
    expect(status).toMatchObject({ dialect, simulated: true, state: "running" });
    expect(status.settings.channels).toHaveLength(4);
  });

  test("stores a channel in the unit that the scope gives it", async () => {
    const capturedUnit = async () => {
      const { dataFile } = await call("device_capture", { channels: [1] });
      return (await client.call("data_read", { dataFile, limit: 1 })).channels[0].unit;
    };
    expect(await capturedUnit()).toBe("V");
    taps[name].intercept(/UNIT\?$/, (worker) => worker.write(`${AMPERES[dialect]}\n`));
    expect(await capturedUnit()).toBe("A");
  });

  test("reports what it really took", async () => {
    const change = {
      channels: [
        { channel: 3, enabled: true, coupling: "ac", probe: 10, voltsPerDiv: 0.45, offsetV: -0.3 },
      ],
      secondsPerDiv: 1.1e-3,
      delayS: -2e-4,
      trigger: { channel: 3, slope: "falling", levelV: 0.25, sweep: "normal" },
    };
    const { settings, adjusted } = await call("device_configure", change);
    expect(adjusted).toEqual([
      { setting: "channel3.voltsPerDiv", asked: 0.45, took: 0.5 },
      { setting: "secondsPerDiv", asked: 1.1e-3, took: 1e-3 },
    ]);
    expect(settings).toMatchObject({ delayS: -2e-4, trigger: change.trigger });
    expect(settings.channels[2]).toEqual({
      ...change.channels[0],
      voltsPerDiv: 0.5,
      bandwidthLimit: false,
    });
    await call("device_configure", { channels: [{ channel: 3, enabled: false }] });
  });

  test("captures the right volts at the right times, on either slope", async () => {
    await call("device_configure", onSine);
    const capture = await call("device_capture");
    expect(capture).toMatchObject({
      channels: ["CH2"],
      startTimeS: expect.closeTo(1e-4 - divisions * 1e-4, 12),
    });
    expect(capture.notes).toBeUndefined();
    await expectSine(capture);
    await call("device_configure", { trigger: { slope: "falling" } });
    await expectSine(await call("device_capture"), -1);
  });

  test("reads deep memory whole, with progress", async () => {
    await call("device_configure", { ...onSine, depth: deep });
    await call("device_acquisition", { action: "run" });
    const progress = [];
    const capture = await call(
      "device_capture",
      { mode: "current" },
      { onProgress: (made) => progress.push(made) },
    );
    expect(capture.sampleCount).toBe(deep);
    expect(progress[0]).toMatchObject({ total: deep, message: "Reading channel 2" });
    // Across the join of two pages, and at the very end.
    for (const at of [245_000, 620_000, deep - 5000])
      await expectSine(capture, 1, capture.startTimeS + at * capture.sampleIntervalS);
  });

  test("says when the signal is off screen", async () => {
    await call("device_configure", {
      ...onSine,
      channels: [{ channel: 2, voltsPerDiv: 0.1, offsetV: 0 }],
    });
    const { dataFile, notes } = await call("device_capture");
    expect(notes).toEqual([expect.stringContaining("CH2 is clipped")]);
    expect((await client.call("data_measure", { dataFile })).channels[0].max).toBeLessThan(0.52);
  });

  test("with no trigger gives an error and not the last record", async () => {
    await call("device_configure", { ...onSine, trigger: { channel: 2, levelV: 4 } });
    await expect(call("device_capture", { timeoutMs: 100 })).rejects.toMatchObject({
      code: "TIMEOUT",
      message: expect.stringContaining("No trigger"),
    });
    expect((await call("device_status")).state).toBe("armed");
  });

  test("captures with a forced trigger", async () => {
    await call("device_configure", { ...onSine, trigger: { channel: 2, levelV: 4 } });
    expect((await call("device_capture", { mode: "force" })).channels).toEqual(["CH2"]);
  });

  test("reports the state that each acquisition action leads to", async () => {
    await call("device_configure", { trigger: { levelV: 4, sweep: "auto" } });
    const states = [];
    for (const action of ["run", "stop", "single"])
      states.push((await call("device_acquisition", { action })).state);
    expect(states).toEqual(["running", "stopped", "armed"]);
  });

  test("gives its screen as a PNG", async () => {
    const { image, file } = await call("device_screenshot");
    const bytes = Buffer.from(image.data, "base64");
    const { width, data } = PNG.sync.read(bytes);
    expect([width, ...data.subarray(0, 4)]).toEqual([1000, 255, 255, 255, 255]);
    expect(await client.files.getBytes(file)).toEqual(bytes);
  });

  describe("a fault gives an error, and the next capture is right:", () => {
    let good;
    let length: number;
    beforeAll(async () => {
      await call("device_configure", onSine);
      good = await call("device_capture");
      length = good.sampleCount * (/dho|hd|tek/.test(name) ? 2 : 1);
      await expectSine(good);
    });
    const end = Buffer.from(dialect.startsWith("siglent") ? "\n\n" : "\n");
    const sending = (bytes: () => Buffer) => (socket) =>
      socket.write(Buffer.concat([bytes(), end]));

    test.each([
      ["an empty block", sending(() => block(Buffer.of())), /empty block/],
      [
        "a block longer than its header",
        sending(() => block(Buffer.alloc(length + 1, 65), length)),
        /another length/,
      ],
      [
        "a block too long for the record",
        sending(() => block(Buffer.alloc(length + 2, 65))),
        /bytes, not/,
      ],
      ["text for a block", sending(() => Buffer.from("Busy")), /"Busy" in place of a block/],
      [
        "a dropped socket",
        (socket) => socket.end(block(Buffer.alloc(100), length)),
        /closed the connection/,
      ],
    ])("%s", async (_, mischief, message) => {
      taps[name].intercept(DATA, mischief);
      await expect(call("device_capture", { mode: "current" })).rejects.toMatchObject({
        code: "INSTRUMENT_ERROR",
        message: expect.stringMatching(message),
      });
      expect((await call("device_capture", { mode: "current" })).dataFile).toBe(good.dataFile);
    });

    test("a block that is one byte short", async () => {
      taps[name].intercept(
        DATA,
        sending(() => block(Buffer.alloc(length - 1, 65), length)),
      );
      await expect(
        call("device_capture", { mode: "current", instrument: `${name}-impatient` }),
      ).rejects.toMatchObject({
        code: "INSTRUMENT_ERROR",
        message: expect.stringMatching(
          transport === "tcp" ? /silent for 300 ms/ : /too soon|silent|accept/,
        ),
      });
      // On a busy machine an earlier reply may have been the late one.
      taps[name].disarm();
      expect((await call("device_capture", { mode: "current" })).dataFile).toBe(good.dataFile);
    });

    test("an error in the queue", async () => {
      taps[name].intercept(/SCAL? 1$|VDIV 1$/, (_, instrument) => instrument.write("NONSENSE\n"));
      await expect(
        call("device_configure", { channels: [{ channel: 2, voltsPerDiv: 1 }] }),
      ).rejects.toMatchObject({
        code: "INSTRUMENT_ERROR",
        message: expect.stringMatching(/Undefined header|command error/),
      });
      expect((await call("device_capture")).dataFile).toBe(good.dataFile);
    });
  });
});

describe("whatever the dialect", () => {
  const call = (operation: string, args = {}, options = {}) =>
    client.call(operation, { instrument: "rigol", ...args }, options);
  const setUp = (levelV: number, depth = 12_000) =>
    call("device_configure", {
      channels: [{ channel: 2, enabled: true }],
      depth,
      trigger: { channel: 2, levelV },
    });

  test("a short page is not made up for by shifting the rest", async () => {
    await setUp(0, 1_200_000);
    taps.rigol.intercept(
      DATA,
      (socket) => socket.write(Buffer.concat([block(Buffer.alloc(1000)), Buffer.of(10)])),
      2,
    );
    await expect(call("device_capture")).rejects.toThrow("a block of 1000 bytes, not 250000");
  });

  test("a late reply answers no later question, even on the next connection", async () => {
    const before = await call("device_status");
    taps.rigol.intercept(/SCAL\?/, () => undefined);
    await expect(call("device_status", { instrument: "rigol-impatient" })).rejects.toMatchObject({
      code: "INSTRUMENT_ERROR",
    });
    taps.rigol.intercept(/IDN/, (socket, instrument) =>
      socket.write("5.0e+00\n", () => instrument.write("*IDN?\n")),
    );
    expect(await call("device_status")).toEqual(before);
  });

  test("two replies to one question are noticed", async () => {
    taps.rigol.intercept(/SCAL\?/, (socket) => socket.write("1.0\n2.0\n"));
    await expect(call("device_status")).rejects.toThrow("more than one reply");
  });

  test("an error that another program left is told once", async () => {
    await setUp(0);
    taps.rigol.intercept(/IDN/, (_, instrument) => instrument.write("NONSENSE\n*IDN?\n"));
    await expect(setUp(0)).rejects.toThrow("errors from before this call");
    await setUp(0);
  });

  test("a scope that is set running during the read gives no waveform", async () => {
    taps.rigol.intercept(DATA, (_, instrument) => instrument.write(":WAV:DATA?\n:RUN\n"));
    await expect(call("device_capture")).rejects.toThrow("began to run again");
  });

  test("a capture can be cancelled in the middle of a block", async () => {
    const cancel = new AbortController();
    const closed = new Promise((resolve) => {
      taps.rigol.intercept(DATA, (socket) =>
        socket.on("close", resolve).write(block(Buffer.alloc(5), 12_000), () => cancel.abort()),
      );
    });
    await expect(call("device_capture", {}, { signal: cancel.signal })).rejects.toMatchObject({
      code: "CANCELLED",
    });
    await closed;
    expect((await call("device_capture")).sampleCount).toBe(12_000);
  });

  test("while a capture waits, others may look and force, but not change", async () => {
    await setUp(4);
    let capture;
    await new Promise((onProgress) => (capture = call("device_capture", {}, { onProgress })));
    await expect(call("device_acquisition", { action: "stop" })).rejects.toMatchObject({
      code: "BENCH_BUSY",
    });
    expect((await call("device_status")).state).toBe("armed");
    // A scope ignores a force until it has filled its memory.
    while ((await call("device_acquisition", { action: "force" })).state !== "stopped");
    expect((await capture).sampleCount).toBe(12_000);
  });

  test("a channel that is off, or that it lacks, is refused", async () => {
    await expect(call("device_capture", { channels: [4] })).rejects.toMatchObject({
      code: "INVALID_ARGUMENT",
      message: "Channel 4 is off.",
    });
    await expect(call("device_configure", { channels: [{ channel: 5 }] })).rejects.toThrow(
      "The DS1104Z has no channel 5.",
    );
  });

  test("a value that the make lacks changes nothing", async () => {
    const change = {
      instrument: "keysight",
      channels: [{ channel: 4, enabled: true, coupling: "gnd" }],
    };
    await expect(call("device_configure", change)).rejects.toMatchObject({ code: "UNSUPPORTED" });
    expect(taps.keysight.commands).not.toContain(":CHAN4:DISP ON");
  });
});
