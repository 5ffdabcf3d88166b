// The tables of makers whose files need more than finding the columns.
import { PassThrough } from "node:stream";
import { text as textOf } from "node:stream/consumers";
import { analyse, writeCsv } from "../../services/signals/index.js";
import { fileReader, signalsOf } from "./files.js";
import { labview, makers } from "./table-makers.js";

const read = fileReader();

/** As a spreadsheet saves a table again: every row as wide as the widest, and numbers as it prints them. */
function savedAgain(text: string, { separator, decimal, quote }) {
  const own = [..."\t;,"].find((mark) => text.trimEnd().split("\n").at(-1).includes(mark));
  const rows = text
    .replaceAll("\0", "")
    .split(/\r?\n/)
    .map((line) => line.split(own));
  const width = Math.max(...rows.map(({ length }) => length));
  const print = (cell = "") => {
    const number = cell.replace(",", ".");
    const shown = /^\s*-?[\d.]+(e[-+]?\d+)?$/i.test(number)
      ? String(Number(number)).replace(".", decimal)
      : cell;
    return quote ? `"${shown}"` : shown;
  };
  const lines = rows.map((cells) =>
    Array.from({ length: width }, (_, at) => print(cells[at])).join(separator),
  );
  return `\ufeff${lines.join("\r\n")}`;
}

describe.each(Object.entries(makers))("%s", (_, [text, wanted]) => {
  test("is read", async () => {
    expect(signalsOf(await read(text))).toEqual(wanted);
  });

  test("reads the same once a spreadsheet has saved it", async () => {
    for (const [separator, decimal, quote, encoding] of [
      [",", ".", false, "utf8"],
      [";", ",", false, "utf8"],
      [",", ",", true, "utf8"],
      ["\t", ".", false, "utf16le"],
    ] as const) {
      const saved = savedAgain(text, { separator, decimal, quote });
      expect([saved, signalsOf(await read(Buffer.from(saved, encoding)))]).toEqual([saved, wanted]);
    }
  });

  test("reads the same from its export", async () => {
    const pipe = new PassThrough();
    const [exported] = await Promise.all([textOf(pipe), writeCsv(await read(text), pipe)]);
    expect(signalsOf(await read(exported))).toEqual(wanted);
  });
});

test.each(["ADC", "W", "MS", "ms", "VDC", "V", "PA", "Battery ADC", "SPI_MS", "V(a)", "I(V1)"])(
  "a channel named %s keeps its name and its values",
  async (name) => {
    const { channels } = await read(`Time (s),${name}\n0,1.5\n1,2.5\n2,0.5\n`);
    const unit = { V: "V", I: "A" }[name[0]] ?? "";
    expect(channels).toEqual([{ name, unit, samples: Float64Array.of(1.5, 2.5, 0.5) }]);
  },
);

test.each([
  ["a name that is no voltage", "Pressure", (at) => at / 4, "", /no unit for Pressure/],
  ["large whole numbers", "CH1", (at) => 500 + at * at, "codes", /codes; the file gives no scale/],
  ["an oscilloscope's channel", "CH1", (at) => at / 4, "V", /taken as volts/],
])("%s with no unit is told of in a note", async (_, name, valueAt, unit, note) => {
  const rows = Array.from({ length: 20 }, (_, at) => `${at / 10},${valueAt(at)}\n`).join("");
  expect(await read(`Time (s),${name}\n${rows}`)).toMatchObject({
    channels: [{ unit }],
    notes: [expect.stringMatching(note)],
  });
});

test.each([
  [
    "a spectrum",
    labview("\t1.5\t2.5").replaceAll("Time\tTime", "Frequency\tFrequency"),
    /"Frequency", not time/,
  ],
  [
    "channels at two rates",
    labview("\t1.5\t2.5").replace("0.25\t0.25", "0.25\t0.5"),
    /not sampled at the same times/,
  ],
  ["a header that comes again", labview("\t1.5\t2.5", "\t2.5\t3.5").repeat(3), /holds 3 segments/],
  [
    "a damaged first change",
    "Time [s],a,b\n#REF!,0,1\n0.5,1,1\n0.6,0,1\n0.9,0,0\n",
    /line 2: "#REF!"/,
  ],
])("%s is refused", async (_, text, message) => {
  await expect(read(text)).rejects.toMatchObject({
    code: "BAD_FILE",
    message: expect.stringMatching(message),
  });
});

test("LabVIEW's batches are joined where their times go on", async () => {
  const { sampleCount, sampleIntervalS } = await read(
    labview("0\t1.5\t2.5", "0.25\t2.5\t3.5") + labview("0.5\t1.5\t2.5", "0.75\t2.5\t3.5"),
  );
  expect([sampleCount, sampleIntervalS]).toEqual([4, 0.25]);
});

describe("figures are weighted by time", () => {
  const changes = "Time [s],a\n0,0\n6,1\n7,0\n8,1\n10,1\n";
  const measured = async (text: string, span = {}) =>
    (await analyse("data_measure", await read(text), span, "")).channels[0];
  const edgesS = async (span = {}) =>
    (
      await analyse("data_edges", await read(changes), { cursor: 0, limit: 9, ...span }, "")
    ).edges.map(({ timeS }) => timeS);

  test("a change holds until the next, and its edge is at its own time", async () => {
    expect([(await measured(changes)).mean, await edgesS()]).toEqual([0.3, [6, 7, 8]]);
  });

  test("a bucket with no change in it has the value that holds", async () => {
    const query = { buckets: 5, cursor: 0, limit: 1 };
    expect(await analyse("data_read", await read(changes), query, "")).toMatchObject({
      timesS: [0, 2, 4, 6, 8],
      channels: [{ min: [0, 0, 0, 0, 1], max: [0, 0, 0, 1, 1] }],
    });
  });

  test("a marker's position is where the script saw it", async () => {
    const query = { positions: [3, 6, 11], cursor: 0, limit: 1 };
    expect(await analyse("data_read", await read(changes), query, "")).toMatchObject({
      timesS: [3, 6, 11],
      channels: [{ values: [0, 1, null] }],
    });
  });

  test.each([
    [2.5, 6.5, 0.125, [6]],
    [6.25, 6.75, 1, []],
    [7, 99, 2 / 3, [8]],
  ])(
    "the span from %d s to %d s has the values that held at its ends",
    async (fromS, toS, mean, edges) => {
      expect((await measured(changes, { fromS, toS })).mean).toBeCloseTo(mean, 9);
      expect(await edgesS({ fromS, toS })).toEqual(edges);
    },
  );

  test("a sine whose samples crowd at its crests keeps its rms and its spectrum", async () => {
    const timesS = Array.from({ length: 2001 }, (_, at) => at / 200).map(
      (turns) => turns + Math.sin(4 * Math.PI * turns) / 15,
    );
    const text = `time\tV(out)\n${timesS.map((timeS) => `${timeS}\t${Math.sin(2 * Math.PI * timeS)}\n`).join("")}`;
    expect((await measured(text)).rms).toBeCloseTo(Math.SQRT1_2, 3);
    const { peaks } = await analyse(
      "data_spectrum",
      await read(text),
      { window: "hann", peaks: 1 },
      "",
    );
    expect(peaks).toEqual([{ frequencyHz: expect.closeTo(1, 2), amplitude: expect.closeTo(1, 2) }]);
  });
});
