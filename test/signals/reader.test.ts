import iconv from "iconv-lite";
import { readWaveform } from "../../services/signals/index.js";
import { fileReader, plain, wavFile } from "./files.js";
import { layouts, other, rows, volts } from "./layouts.js";

const read = fileReader();
const samplesOf = async (content, options = {}) =>
  plain(await read(content, options)).channels.map(({ samples }) => samples);
const lines = (count: number, write: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => write(at)).join("\n");

test.each(Object.entries(layouts))(
  "reads the layout of %s",
  async (_, [text, names, startTimeS = -4e-6]) => {
    expect(plain(await read(text))).toEqual({
      sampleIntervalS: 2e-6,
      startTimeS,
      channels: names.map((name, at) => ({ name, unit: "V", samples: [volts, other][at] })),
    });
  },
);

describe("values", () => {
  test("over-range and missing marks are kept apart from numbers", async () => {
    const cells = ["1", "∞", "-Infinity", "9.9E+37", "9.91E+37", "", "#N/A", "NaN", "2"];
    expect(await samplesOf(`t,v\n${lines(9, (at) => `${at},${cells[at]}`)}`)).toEqual([
      [1, Infinity, -Infinity, Infinity, NaN, NaN, NaN, NaN, 2],
    ]);
  });

  test("numbers may be typed as people type them", async () => {
    const cells = ["−1.5", "(2.5)", "3.5-", '"1,234.5"', "1 234.5", "１２.５", "15m", ".5"];
    expect(await samplesOf(`t,v\n${lines(8, (at) => `${at},${cells[at]}`)}`)).toEqual([
      [-1.5, -2.5, -3.5, 1234.5, 1234.5, 12.5, 0.015, 0.5],
    ]);
  });

  test("other units are kept, without their prefix", async () => {
    const { channels } = await read("Time,I,P,T\nmin,mA,bar,°C\n0,5,1,20\n1,6,2,21\n2,7,3,20\n");
    expect(channels.map(({ unit, samples }) => [unit, samples[0]])).toEqual([
      ["A", 0.005],
      ["bar", 1],
      ["°C", 20],
    ]);
  });

  test("a channel that starts late is still a channel", async () => {
    const { channels } = await read(
      `t,a,b\n${lines(3000, (at) => `${at},1.5,${at < 2000 ? "" : 2.5}`)}`,
    );
    expect([channels[1].samples[1999], channels[1].samples[2000]]).toEqual([NaN, 2.5]);
  });

  test.each([
    ["utf16le", "\ufeff1\n2\n"],
    ["utf16le", "Время;Канал\n0;1\n1;2\n"],
    ["utf16be", "Время;Канал\n0;1\n1;2\n"],
  ])("a short file in %s is read: %j", async (encoding, text) => {
    const { channels } = await read(iconv.encode(text, encoding), { sampleIntervalS: 1 });
    expect([...channels[0].samples]).toEqual([1, 2]);
  });

  test("a heading in Windows-1251 is read", async () => {
    const waveform = await read(
      iconv.encode("Время, мс;Канал 1, мВ\n0;1,5\n1;2,5\n2;3,5\n", "windows-1251"),
    );
    expect(plain(waveform)).toMatchObject({
      sampleIntervalS: 0.001,
      channels: [{ name: "Канал 1", samples: [0.0015, 0.0025, 0.0035] }],
    });
  });

  test.each(["utf8", "utf16le"] as const)(
    "a %s file of many chunks loses no row at their joins",
    async (encoding) => {
      // Long rows come first, so that the reader's guess at the row count is too low.
      const text = `\ufefft,v\r\n${lines(200_000, (at) => `${at},${at < 20_000 ? (at % 7).toFixed(40) : at % 7}\r`)}\n`;
      const { sampleCount, channels } = await read(Buffer.from(text, encoding));
      expect(sampleCount).toBe(200_000);
      expect(channels[0].samples.findIndex((value, at) => value !== at % 7)).toBe(-1);
    },
  );
});

describe("times", () => {
  test.each([
    ["three significant digits", (timeS) => timeS.toExponential(2)],
    ["too few decimals", (timeS) => timeS.toFixed(5)],
    ["a step that the decimals cannot hold", (timeS) => timeS.toFixed(6)],
  ])("printed with %s still give the interval", async (_, print) => {
    const waveform = await read(
      `Time,CH1\n${lines(4000, (at) => `${print(-0.002 + at * 1.25e-6)},${at % 3}.5`)}`,
    );
    expect(waveform).toMatchObject({
      sampleIntervalS: 1.25e-6,
      startTimeS: expect.closeTo(-0.002, 6),
    });
    expect(waveform.timesS).toBeUndefined();
    expect(waveform.notes).toContainEqual(expect.stringContaining("too few digits"));
  });

  test.each([
    ["a simulator's steps", [0, 1e-9, 3e-9, 1e-6, 1.1e-6, 5e-6]],
    ["a dropped row", [0, 0.001, 0.002, 0.003, 0.005, 0.006, 0.007, 0.008]],
  ])("with %s are kept as they are", async (_, times) => {
    const waveform = await read(`Time,CH1\n${lines(times.length, (at) => `${times[at]},1.5`)}`);
    expect([...waveform.timesS]).toEqual(times);
    expect(waveform.notes).toContainEqual(expect.stringContaining("not evenly spaced"));
  });

  test("with no unit take it from the stated interval", async () => {
    const waveform = await read(
      `Sample Interval,2e-6\nTime,CH1\n${rows(({ us, a }) => `${us},${a}`)}`,
    );
    expect(waveform).toMatchObject({ sampleIntervalS: 2e-6, startTimeS: -4e-6 });
  });

  test("a ramp beside a stated rate is a channel", async () => {
    expect(await samplesOf(`Sample rate: 1 kHz\nCH1,CH2\n0.1,5\n0.2,6\n0.3,5\n`)).toEqual([
      [0.1, 0.2, 0.3],
      [5, 6, 5],
    ]);
  });
});

describe("an ambiguous file names the line and the argument that settles it", () => {
  const timed = rows(({ t, a }) => `${t},${a}`);
  const timedOther = rows(({ t, b }) => `${t},${b}`);
  test.each([
    ["no times", `CH1\n${rows(({ a }) => `${a}`)}`, 2, { sampleIntervalS: 1 }, [volts]],
    [
      "two signals and no times",
      rows(({ a, b }) => `${a},${b}`),
      1,
      { sampleIntervalS: 1 },
      [volts, other],
    ],
    [
      "an index and no increment",
      `X,CH1\n${rows(({ at, a }) => `${at},${a}`)}`,
      2,
      { sampleIntervalS: 1 },
      [volts],
    ],
    [
      "a rate of 1.000",
      `Sample rate;1.000\nCH1;\n${rows(({ a }) => `${a};`)}`,
      3,
      { sampleIntervalS: 1 },
      [volts],
    ],
    [
      "times in ticks",
      `Time (ticks),CH1\n${rows(({ us, a }) => `${us},${a}`)}`,
      1,
      { sampleIntervalS: 1 },
      [volts],
    ],
    [
      "a rising first column",
      "0.1,5.5\n0.25,6.5\n0.9,7.5\n0.95,1.5\n",
      1,
      { timeColumn: 1 },
      [[5.5, 6.5, 7.5, 1.5]],
    ],
    ["1,234 as a decimal", "t;v\n0;1,234\n1;2,345\n", 2, { decimal: "," }, [[1.234, 2.345]]],
    ["1,234 as thousands", "t;v\n0;1,234\n1;2,345\n", 2, { decimal: "." }, [[1234, 2345]]],
    [
      "1.234 among decimal commas",
      "t;v\n0,5;1\n1,0;1.234\n1,5;2\n",
      3,
      { decimal: "," },
      [[1, 1234, 2]],
    ],
    [
      "one column or two",
      "# rate: 10 Hz\n12,5\n11,7\n13,1\n",
      2,
      { decimal: "," },
      [[12.5, 11.7, 13.1]],
    ],
    ["segments", `Time,Ampl\n${timed}${timedOther}`, 12, { segment: 2 }, [other]],
    [
      "segments under repeated headings",
      `Time,Ampl\n${timed}\nTime,Ampl\n${timedOther}`,
      13,
      { segment: 2 },
      [other],
    ],
    [
      "segments of a stated size",
      `Segments,2,SegmentSize,5\nTime,Ampl\n${timed}`,
      8,
      { segment: 1 },
      [volts.slice(0, 5)],
    ],
    [
      "a column of segments",
      `Segment,Time,Ampl\n${rows(({ t, a, at }) => `${at < 5 ? 1 : 2},${t},${a}`)}`,
      7,
      { segment: 2 },
      [volts.slice(5)],
    ],
    [
      "two clocks",
      `Time,A,Time,B\n${rows(({ t, us, a, b }) => `${t},${a},${us},${b}`)}`,
      2,
      { timeColumn: 3 },
      [other],
    ],
  ])("%s", async (_, text, line, options, samples) => {
    await expect(read(text)).rejects.toMatchObject({
      code: "BAD_FILE",
      message: expect.stringContaining(`wave.csv, line ${line}:`),
      remedy: expect.stringContaining(Object.keys(options)[0]),
      option: Object.keys(options)[0],
    });
    expect(await samplesOf(text, options)).toEqual(samples);
  });

  test("a comma that is both marks is seen by its leading zeros", async () => {
    expect(await samplesOf("Zeit,Kanal A\n0,000,12,30\n0,001,-0,50\n0,002,11,05\n")).toEqual([
      [12.3, -0.5, 11.05],
    ]);
  });
});

describe("a damaged file is refused, not misread", () => {
  const good = rows(({ t, a }) => `${t},${a}`).split("\n");
  const withRow = (at: number, row: string) => `Time,CH1\n${good.with(at, row).join("\n")}`;
  test.each([
    ["a word for the first value", withRow(0, "-4e-6,oops"), /line 2: "oops" is not a number/],
    ["a word before the first time", withRow(0, "about -4e-6,0.5"), /line 2: "about -4e-6"/],
    ["a spreadsheet error for a time", withRow(5, "#REF!,1.5"), /line 7: "#REF!"/],
    ["a cut last number", withRow(9, "1.4e-5,3.75e"), /line 11: "3.75e"/],
    ["a missing time", withRow(4, ",1.5"), /line 6: this sample has no time/],
    ["a stray separator", withRow(4, "4e-6,-0,75"), /line 6: "75"/],
    ["another unit", `t,v (V)\n0,1\n1,2 mA\n2,3\n`, /line 3: "2 mA"/],
    [
      "points that a spreadsheet took for thousands",
      "t;v\n0;0.5\n1;496.000.000\n2;0.25\n",
      /line 3/,
    ],
    ["rows sorted backwards", `Time,CH1\n${good.toReversed().join("\n")}`, /time runs backwards/],
    [
      "samples along the rows",
      `${lines(300, String).replaceAll("\n", ".5,")}\n`,
      /more than 256 columns/,
    ],
    ["nothing", "", /no samples/],
    ["only a heading", "Time,CH1\n", /no samples/],
    ["prose", "Dear reader,\nthis is line 2 of a letter.\n", /no samples|no column of times/],
    ["a workbook", Buffer.from("PK\x03\x04\x14\0\x06\0\x08\0\0\0!"), /neither text, WAV/],
  ])("%s", async (_, content, message) => {
    await expect(read(content)).rejects.toMatchObject({
      code: "BAD_FILE",
      message: expect.stringMatching(message),
    });
  });

  test("the vendor's format is refused with the reason", async () => {
    await expect(read("0,1\n", { name: "C:\\runs\\Engine.MWF" })).rejects.toThrow(
      /^Engine.MWF: .*unpublished/,
    );
  });

  test("a missing file", async () => {
    await expect(readWaveform("no-such.csv")).rejects.toMatchObject({ code: "BAD_FILE" });
  });
});

describe("WAV", () => {
  const bytesOf = (array) => Buffer.from(array.buffer);
  test.each([
    ["8-bit", { bits: 8, data: Buffer.of(0, 192) }],
    [
      "16-bit, after a chunk of odd length",
      { data: bytesOf(Int16Array.of(-32768, 16384)), before: Buffer.of(1) },
    ],
    ["24-bit extensible", { bits: 24, extensible: true, data: Buffer.of(0, 0, 0x80, 0, 0, 0x40) }],
    ["32-bit", { bits: 32, data: bytesOf(Int32Array.of(-(2 ** 31), 2 ** 30)) }],
    ["float", { tag: 3, bits: 32, data: bytesOf(Float32Array.of(-1, 0.5)) }],
    ["double", { tag: 3, bits: 64, data: bytesOf(Float64Array.of(-1, 0.5)) }],
  ])("%s, whatever the file is called", async (_, format) => {
    expect(plain(await read(wavFile(format)))).toMatchObject({
      sampleIntervalS: 1 / 8000,
      channels: [{ samples: [-1, 0.5] }],
    });
  });

  test("a file cut short gives each channel's whole frames, with a note", async () => {
    const waveform = await read(
      wavFile({ channels: 2, bits: 8, data: Buffer.of(0, 128, 64, 192, 1, 1) }).subarray(0, -1),
    );
    expect(plain(waveform).channels.map(({ samples }) => samples)).toEqual([
      [-1, -0.5],
      [0, 0.5],
    ]);
    expect(waveform.notes).toEqual(["The file is shorter than its header says."]);
  });

  test("a compressed one is refused", async () => {
    await expect(read(wavFile({ tag: 7, bits: 8, data: Buffer.of(1, 2) }))).rejects.toThrow(
      /format 7/,
    );
  });
});
