// The makers' binary formats. cases.test.ts reads real files; these are the variants that it lacks.
import fc from "fast-check";
import { BrokerError } from "../../protocols/errors.js";
import { analyse, valueAt } from "../../services/signals/index.js";
import { fuzzing, mutated } from "../rigs/fuzz.js";
import { fileReader } from "./files.js";
import {
  isf,
  keysightBin,
  lecroyTrc,
  longKeys,
  packed,
  rigolWfm,
  siglentBin,
  struct,
  tekWfm,
} from "./makers-files.js";

const read = fileReader();

/** Each channel's values, by its name and unit. */
async function contents(bytes: Buffer, options = {}) {
  const { sampleCount, sampleIntervalS, startTimeS, channels } = await read(bytes, options);
  const values = channels.map((channel) => [
    `${channel.name} ${channel.unit}`.trim(),
    Array.from({ length: sampleCount }, (_, at) => valueAt(channel, at)),
  ]);
  return { sampleIntervalS, startTimeS, ...Object.fromEntries(values) };
}

const axis = { sampleIntervalS: 1e-6, startTimeS: -1e-6 };
const shortKeys =
  ':WFMP:BYT_N 2;ENC BIN;BN_F RP;BYT_O LSB;WFI "Ch1";PT_F Y;XUN "s";XIN 1E-6;XZE -1E-6;PT_O 0;' +
  'YUN "Amps";YMU 2;YOF 32768;YZE 0;:CURV';
const twoSegments = keysightBin([
  { label: "1", segment: 1, buffers: [[1, [1, 2]]] },
  { label: "1", segment: 2, buffers: [[1, [3, 4]]] },
]);

const readable: [string, Buffer, object, object?][] = [
  ["an .isf with a trigger offset", isf(longKeys, packed("Int16", [-2, 4], true)), { ...axis, startTimeS: -2e-6, "Ch2 V": [8, 11] }],
  ["an .isf with short keys", isf(shortKeys, packed("Uint16", [32767, 32770])), { ...axis, "Ch1 A": [-2, 4] }],
  ["a Tektronix .wfm of version 1, big-endian", tekWfm({ version: 1, bigEndian: true }), { ...axis, "CH1 V": [1.5, 2, 2.5] }],
  ["a Tektronix .wfm of version 2", tekWfm({ version: 2 }), { ...axis, "CH1 V": [1.5, 2, 2.5] }],
  ["the second of two FastFrames", tekWfm({ frames: [[0, 2], [4, 6]] }), { ...axis, "CH1 V": [3, 4] }, { segment: 2 }],
  ["a Tektronix .wfm of I and Q", tekWfm({ frames: [[0, 2, 4, 6]], trailer: "tekmeta!IQ_span" }), { ...axis, sampleIntervalS: 2e-6, "I V": [1, 3], "Q V": [2, 4] }],
  ["a Keysight peak-detect record", keysightBin([{ label: "2", buffers: [[2, [5, 6]], [3, [1, 2]]] }]), { ...axis, "2 max A": [5, 6], "2 min A": [1, 2] }],
  ["a Keysight record beside its spectrum", keysightBin([{ label: "F", xUnit: 6, buffers: [[1, [9]]] }, { label: "1", buffers: [[1, [1, 2]]] }]), { ...axis, "1 A": [1, 2] }],
  ["the second of two Keysight segments", twoSegments, { ...axis, "1 A": [3, 4] }, { segment: 2 }],
  ["a delayed Rigol record with a probe", rigolWfm([100, 75]), { ...axis, startTimeS: 4e-6, "CH2 V": [0, 1] }],
  ["a Rigol record that was rolling", rigolWfm([100, 0, 0, 0], [[20, "Uint32", 1]]), { ...axis, startTimeS: 3e-6, "CH2 V": [0] }],
  ["a Siglent record with an offset", siglentBin([128, 178]), { ...axis, startTimeS: -7e-6, "CH3 V": [-1, 0] }],
  ["the second segment of a big-endian LeCroy sequence", lecroyTrc([[0, 2], [-4, 6]]), { ...axis, startTimeS: -2e-6, "C1 V": [-3, 2] }, { segment: 2 }],
]; // prettier-ignore

test.each(readable)("%s gives its values", async (_what, bytes, wanted, options = {}) => {
  expect(await contents(bytes, options)).toEqual(wanted);
});

test("a Keysight pod gives eight logic channels, numbered by the pod", async () => {
  const pod = await contents(keysightBin([{ label: "POD2", buffers: [[6, [0x01, 0x80]]] }]));
  expect(pod).toMatchObject({ D8: [1, 0], D9: [0, 0], D15: [0, 1] });
});

describe("a sequence read whole", () => {
  const pulses = Array.from({ length: 20 }, () => [0, 0, 0, 9, 9, 9, 0, 0, 0, 0]);

  test("has the amplitudes of all its segments, and no frequency", async () => {
    const { channels, sampleCount } = await analyse(
      "data_measure",
      await read(lecroyTrc(pulses)),
      {},
      "",
    );
    expect(sampleCount).toBe(200);
    expect(channels[0]).toMatchObject({
      max: 3.5,
      frequencyHz: null,
      periodS: null,
      dutyPercent: null,
    });
    expect(channels[0].reasons?.frequencyHz).toMatch(/segment/);
  });

  test("gives no times of edges", async () => {
    const edges = analyse("data_edges", await read(lecroyTrc(pulses)), { cursor: 0, limit: 9 }, "");
    await expect(edges).rejects.toMatchObject({
      remedy: expect.stringMatching(/segment.*1 to 20/),
    });
  });
});

test.each<[string, Buffer, RegExp, object?]>([
  ["a Rigol DS1000Z", struct(400, [[0, "text", "\x01\xff\xff\xff"]]), /Rigol DS1000Z.*scale/],
  ["an inverted Rigol channel", rigolWfm([1], [[74, "Uint8", 1]]), /inverted channel/],
  ["a later Siglent", struct(4096, [[0, "Uint32", 4], [0x19c, "Float64", 1]]), /Siglent .bin of layout 4/],
  ["an older LeCroy", lecroyTrc([[1]], [[16, "text", "LECROY_1_0"]]), /LECROY_1_0/],
  ["a LeCroy spectrum", lecroyTrc([[1]], [[244, "text", "Hz"]]), /"Hz".*not a waveform in time/],
  ["a header that promises two thousand million samples", siglentBin([1], [[0xf4, "Uint32", 2e9]]), /cut short/],
  ["a rate of zero", rigolWfm([1], [[100, "Float32", 0]]), /no usable/],
  ["a segment that is not there", twoSegments, /no segment 3/, { segment: 3 }],
])("%s is refused, with the cause", async (_what, bytes, message, options = {}) => {
  await expect(read(bytes, options)).rejects.toMatchObject({ code: "BAD_FILE", message: expect.stringMatching(message) });
}); // prettier-ignore

test.each(readable.filter(([what]) => !what.includes("I and Q")))(
  "%s is refused when its samples are cut",
  async (_what, bytes) => {
    await expect(read(bytes.subarray(0, -4))).rejects.toMatchObject({ code: "BAD_FILE" });
  },
);

test("a changed file gives a sound waveform, or an error with a code", async () => {
  const samples = readable.map(([, bytes]) => bytes);
  // Most fields lie at fixed offsets, so bytes are also overwritten in place.
  const overwritten = fc
    .tuple(fc.constantFrom(...samples), fc.nat(900), fc.constantFrom(0, 1, 0x7f, 0xff), fc.nat(8))
    .map(([sample, at, byte, length]) =>
      Buffer.from(sample.map((old, place) => (place >= at && place <= at + length ? byte : old))),
    );
  const property = fc.asyncProperty(fc.oneof(mutated(samples), overwritten), async (bytes) => {
    const outcome = await read(bytes).catch((error) => error);
    if (outcome instanceof BrokerError) return void expect(outcome.code).toBe("BAD_FILE");
    expect(outcome.sampleCount).toBeLessThan(bytes.length);
    expect(outcome.sampleIntervalS).toBeGreaterThan(0);
    expect(outcome.startTimeS + outcome.sampleIntervalS).not.toBeNaN();
  });
  await fc.assert(property, fuzzing(2000));
});
