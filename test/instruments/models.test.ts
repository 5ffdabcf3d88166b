// What differs from one model or firmware to the next, and the checks that each capture makes of itself.
import { ScpiClient } from "../../native-worker/instruments/scpi/client.js";
import { startSimulator } from "../../native-worker/instruments/simulator/index.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { Tap } from "./bench.js";

const stopCommands = {
  rigol: ":STOP",
  siglent: ":TRIG:STOP",
  "siglent-legacy": "STOP",
  keysight: ":STOP",
  tektronix: "ACQ:STATE STOP",
};
const models = Object.entries({
  rigol: ["DS1104Z", "DS1054Z", "MSO5074", "DHO804", "MHO98"],
  siglent: ["SDS2104X Plus", "SDS2104X+", "SDS824X HD", "SDS2104X HD", "SHS1102X"],
  "siglent-legacy": ["SDS1204X-E"],
  keysight: ["DSO-X 3024T", "HD304MSO"],
  tektronix: ["MSO54", "MSO64", "MSO24", "MDO34"],
}).flatMap(([dialect, names]) => names.map((model) => ({ dialect: dialect as any, model })));

const nameOf = (model: string) => model.toLowerCase().replace("+", "p").replace(" ", "-");

let stack: Stack;
let client;
const simulators = {};
const taps: Record<string, Tap> = {};

beforeAll(async () => {
  const instruments: any = {};
  for (const { dialect, model } of models) {
    simulators[model] = await startSimulator({ dialect, model, port: 0 });
    taps[model] = new Tap(Number(simulators[model].address.split(":")[1]));
    instruments[nameOf(model)] = { address: await taps[model].listen(), replyTimeoutMs: 30_000 };
  }
  simulators["SDS2104X"] = await startSimulator({
    dialect: "siglent-legacy",
    model: "SDS2104X",
    transport: "vxi11",
    port: 0,
  });
  instruments.sds2104x = { address: simulators["SDS2104X"].address };
  instruments.unchecked = { ...instruments.ds1104z, crossCheck: false };
  instruments.limited = { ...instruments.ds1104z, limits: { levelV: { max: 3 } } };
  stack = await startStack({ config: { instruments } });
  client = await stack.connect();
});

afterAll(async () => {
  await stack?.stop();
  Object.values(taps).forEach((tap) => tap.close());
  await Promise.all(Object.values<any>(simulators).map((simulator) => simulator.close()));
});

function scope(model: string) {
  const call = (operation: string, args = {}, options = {}) =>
    client.call(operation, { instrument: nameOf(model), ...args }, options);
  /** As someone at the scope would, behind the bench's back. Gives the answer to the last line. */
  async function panel(...lines: string[]) {
    const scpi = new ScpiClient(simulators[model].address, 30_000);
    scpi.send(...lines.slice(0, -1));
    return scpi.query(lines.at(-1)).finally(() => scpi.close());
  }
  const onSine = (levelV = 0, more = {}) =>
    call("device_configure", {
      channels: [{ channel: 1, enabled: false }],
      trigger: { channel: 2, slope: "rising", levelV },
      ...more,
    });
  const forge = (query: RegExp, reply: string, then = () => undefined) =>
    taps[model].intercept(query, (worker) => (worker.write(`${reply}\n`), then()));
  return { call, panel, onSine, forge };
}

const peakV = async ({ dataFile }) =>
  (await client.call("data_measure", { dataFile })).channels[0].max;
const voltsAt = async ({ dataFile }, fromS: number) =>
  (await client.call("data_read", { dataFile, fromS, limit: 1 })).channels[0].values[0];

describe.each(models)("$model", ({ dialect, model }) => {
  const { call, panel, onSine } = scope(model);

  test("takes a new depth after a single capture, and gives all of it at the right volts and times", async () => {
    await onSine();
    await call("device_capture");
    const { depth } = (await call("device_configure", { depth: 120_000 })).settings;
    const capture = await call("device_capture");
    expect([depth >= 100_000, capture.sampleCount]).toEqual([true, depth]);
    expect(await voltsAt(capture, 0.25e-3)).toBeCloseTo(1.9, 1);
    await call("device_configure", { depth: 10_000 });
  });

  test("Stop on the panel is not a trigger", async () => {
    await onSine(4);
    let capture;
    await new Promise((onProgress) => (capture = call("device_capture", {}, { onProgress })));
    const refused = expect(capture).rejects.toThrow("stopped before any trigger");
    await panel(stopCommands[dialect], "*IDN?");
    await refused;
  });
});

const families = [
  "DS1104Z",
  "DHO804",
  "SDS2104X Plus",
  "SDS1204X-E",
  "DSO-X 3024T",
  "MSO54",
  "MDO34",
];

describe.each(families)("%s", (model) => {
  const { call, onSine } = scope(model);
  const setTrigger = async (trigger) => {
    const { settings, adjusted } = await call("device_configure", { trigger });
    expect([settings.trigger, adjusted]).toMatchObject([trigger, []]);
  };
  const expectNoTrigger = () =>
    expect(call("device_capture", { timeoutMs: 100 })).rejects.toMatchObject({ code: "TIMEOUT" });

  test("triggers at the end of a pulse, and only if its width is right", async () => {
    await onSine();
    // The sine is above 1 V for a third of a millisecond.
    await setTrigger({ levelV: 1, widerThanS: 4e-4 });
    await expectNoTrigger();
    await setTrigger({ narrowerThanS: 4e-4 });
    expect(await voltsAt(await call("device_capture"), -1.7e-4)).toBeCloseTo(1.9, 1);
    await setTrigger({ type: "pulse", slope: "falling", levelV: -1 });
    expect(await voltsAt(await call("device_capture"), -1.7e-4)).toBeCloseTo(-1.9, 1);
  });

  test("triggers on a runt, and not on a pulse that reaches both levels", async () => {
    await onSine();
    await setTrigger({ levelV: 1, upperLevelV: 1.5 });
    await expectNoTrigger();
    await setTrigger({ type: "runt", upperLevelV: 2.5 });
    expect(await voltsAt(await call("device_capture"), -1.7e-4)).toBeCloseTo(1.9, 1);
  });

  test.each([
    [64, true],
    [1, false],
  ])("takes averages %i and bandwidthLimit %s", async (averages, bandwidthLimit) => {
    await onSine();
    const change = { averages, channels: [{ channel: 2, bandwidthLimit }] };
    expect((await call("device_configure", change)).adjusted).toEqual([]);
    expect(await peakV(await call("device_capture"))).toBeCloseTo(1.9, 1);
  });

  test("a record is refused if the scope measures other volts", async () => {
    await onSine();
    // The maximum is the second thing measured, and a disagreement is measured again.
    const measurement = /(MEAS|PAVA)\S*\? |MEAN\?|VAL\?$/;
    const lie = () =>
      taps[model].intercept(measurement, (worker) => (worker.write("0.19\n"), lie()), 1);
    lie();
    await expect(call("device_capture")).rejects.toMatchObject({
      code: "INSTRUMENT_ERROR",
      message: expect.stringMatching(
        /CH2 goes from -1\.\d+ to 1\.\d+, but the scope measures .* to 0\.19/,
      ),
    });
    taps[model].disarm();
  });

  test("a record that triggers after a timeout is the next capture's", async () => {
    await onSine(4);
    await expectNoTrigger();
    while ((await call("device_acquisition", { action: "force" })).state !== "stopped");
    await expect(onSine()).rejects.toThrow("holds a record");
    const { notes } = await call("device_capture", { timeoutMs: 100 });
    expect(notes).toEqual([expect.stringContaining("triggered before this call")]);
    await expectNoTrigger();
  });
});

describe("a held record", () => {
  const { call, panel, onSine } = scope("DSO-X 3024T");
  async function missTrigger() {
    await onSine(4);
    await expect(call("device_capture", { timeoutMs: 100 })).rejects.toThrow("No trigger");
    await panel(":TRIG:LEV 1", "*IDN?");
    while ((await call("device_status")).state !== "stopped");
    await panel(":TRIG:LEV 0", "*IDN?");
  }

  test("outlasts a refused change, though the scope reports a trigger only once", async () => {
    await missTrigger();
    await expect(onSine()).rejects.toMatchObject({
      remedy: expect.stringContaining("device_capture"),
    });
    expect(await voltsAt(await call("device_capture"), 0)).toBeCloseTo(1, 1);
  });

  test("is discarded by running the scope", async () => {
    await missTrigger();
    await call("device_acquisition", { action: "run" });
    expect(await voltsAt(await call("device_capture"), 0)).toBeCloseTo(0, 1);
  });
});

describe("after a capture has failed", () => {
  const { call, panel, onSine, forge } = scope("MSO24");

  test("a scope that someone has set running is armed afresh", async () => {
    await onSine(4);
    await expect(call("device_capture", { timeoutMs: 100 })).rejects.toThrow("No trigger");
    await panel("TRIG:A:LEV:CH2 0", "ACQ:STOPA RUNST", "ACQ:STATE ON", "*IDN?");
    expect((await call("device_capture")).notes).toBeUndefined();
  });

  test.each([
    [1, [expect.stringContaining("triggered before this call")]],
    [2, undefined],
  ])("a record is read again after one failure, but not after two: %i", async (failures, notes) => {
    await onSine();
    for (let count = 0; count < failures; count++) {
      forge(/CURV\?/, "Busy");
      await expect(call("device_capture")).rejects.toThrow("in place of a block");
    }
    expect((await call("device_capture")).notes).toEqual(notes);
  });
});

describe("a record's length", () => {
  const { call, onSine, forge } = scope("DS1104Z");
  beforeEach(() => onSine());

  test.each([
    [/MDEP\?/, "1200", "1200 samples last 0.0006 s, but the timebase spans 0.006 s"],
    [/SRAT\?/, "1e9", "the rate is 1000000000 Sa/s"],
  ])("is refused if %s gives %s", async (query, reply, message) => {
    // The depth is asked for among the settings too, which come first.
    forge(/WAV:PRE\?/, "0,2,1200,1,5e-7,-3e-3,0,0.04,0,127", () => void forge(query, reply));
    await expect(call("device_capture")).rejects.toThrow(message);
  });

  test("is not checked where the bench says so", async () => {
    taps.DS1104Z.commands.length = 0;
    await call("device_capture", { instrument: "unchecked" });
    expect(taps.DS1104Z.commands.join()).not.toMatch(/SRAT|MEAS/);
  });

  test("still passes when the timebase is turned after the trigger", async () => {
    const { sampleCount } = await call("device_capture");
    await call("device_configure", { secondsPerDiv: 5e-3 });
    expect(await call("device_capture", { mode: "current" })).toMatchObject({ sampleCount });
    await call("device_configure", { secondsPerDiv: 5e-4 });
  });

  test("comes from the rate and timebase on a DS1054Z whose depth is automatic", async () => {
    const old = scope("DS1054Z");
    const sayAuto = () => old.forge(/MDEP\?/, "AUTO", sayAuto);
    await old.onSine();
    sayAuto();
    expect((await old.call("device_capture")).sampleCount).toBe(12_000);
    taps.DS1054Z.disarm();
  });
});

test.each([
  [{ type: "pulse" }, "INVALID_ARGUMENT"],
  [{ narrowerThanS: 1e-6, widerThanS: 1e-7 }, "INVALID_ARGUMENT"],
  [{ type: "edge", narrowerThanS: 1e-6 }, "INVALID_ARGUMENT"],
  [{ levelV: 2, upperLevelV: 1 }, "INVALID_ARGUMENT"],
  [{ levelV: 2, upperLevelV: 4 }, "FORBIDDEN"],
])("the trigger %j gets %s", async (trigger, code) => {
  await expect(
    client.call("device_configure", { instrument: "limited", trigger }),
  ).rejects.toMatchObject({ code });
});

test("a pulse trigger is put back when a new probe ratio carries its level past a limit", async () => {
  const call = (args) => client.call("device_configure", { instrument: "limited", ...args });
  const { settings } = await call({ trigger: { slope: "falling", levelV: 1, widerThanS: 1e-4 } });
  await expect(call({ channels: [{ channel: 2, probe: 10 }] })).rejects.toThrow("were put back");
  expect((await call({})).settings).toEqual(settings);
});

describe("Tektronix", () => {
  const { call, panel, onSine } = scope("MSO64");

  test("a 10x probe that the scope senses is counted once", async () => {
    expect((await call("device_status")).settings.channels[0].probe).toBe(10);
    await call("device_configure", { channels: [{ channel: 1, probe: 10 }] });
    expect(Number(await panel("CH1:PROBEF:EXTA?"))).toBe(1);
  });

  test("with delay mode off, the delay is where the trigger's position puts it", async () => {
    await panel("HOR:DEL:MOD OFF", "HOR:DEL:TIM 0.007", "HOR:POS 10", "*IDN?");
    expect((await call("device_status")).settings.delayS).toBe(2e-3);
  });

  test("a record is read whole though a shorter length has been set since", async () => {
    await onSine(0, { depth: 100_000 });
    await call("device_capture");
    await call("device_configure", { depth: 10_000 });
    expect((await call("device_capture", { mode: "current" })).sampleCount).toBe(100_000);
  });

  test("the user's measurements are left as they were", async () => {
    await panel("MEASU:ADDMEAS MAXIMUM", "*IDN?");
    await call("device_capture");
    expect(await panel("MEASU:LIST?")).toBe("MEAS1");
  });

  test("an MDO34 prints its screen", async () => {
    expect((await scope("MDO34").call("device_screenshot")).image.mimeType).toBe("image/png");
  });
});

test("a Keysight's delay is to mid-screen, wherever its reference is", async () => {
  const { call, panel, onSine } = scope("HD304MSO");
  await panel(":TIM:REF LEFT", ":TIM:POS 0", "*IDN?");
  expect((await call("device_status")).settings.delayS).toBe(2e-3);
  await onSine(0, { delayS: 0 });
  expect((await call("device_capture")).startTimeS).toBe(-2.5e-3);
});

describe("an SDS2104X", () => {
  test("has no socket", async () => {
    await expect(
      startSimulator({ dialect: "siglent-legacy", model: "SDS2104X", port: 0 }),
    ).rejects.toThrow("no socket server");
  });

  test("drops commands that are sent back to back", async () => {
    const scpi = new ScpiClient(simulators["SDS2104X"].address, 300);
    const rush = async () => {
      for (let count = 0; count < 200; count++) await scpi.query("SAST?");
    };
    await expect(rush().finally(() => scpi.close())).rejects.toMatchObject({
      code: "INSTRUMENT_ERROR",
    });
  });

  test("is captured from at its own pace", async () => {
    const capture = await scope("SDS2104X").call("device_capture", {
      channels: [2],
      mode: "current",
    });
    expect(capture).toMatchObject({ simulated: true, sampleCount: 14_000 });
  });
});
