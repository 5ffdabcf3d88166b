import { text as textOf } from "node:stream/consumers";
import { PassThrough } from "node:stream";
import fc from "fast-check";
import { BrokerError } from "../../protocols/errors.js";
import { captureHead } from "../../services/signals/formats/capture.js";
import { writeCsv } from "../../services/signals/export-csv.js";
import { analyse } from "../../services/signals/analyses/index.js";
import { fuzzing, mutated } from "../rigs/fuzz.js";
import { fileReader, plain, synthesise, wavFile } from "./files.js";
import { layouts } from "./layouts.js";
import { makers } from "./table-makers.js";
import { dump, sessionFile } from "./sessions.js";

const read = fileReader();

const saving = fc.record({
  separator: fc.constantFrom(",", ";", "\t", "|", ", ", "  "),
  decimal: fc.constantFrom(".", ","),
  quoted: fc.boolean(),
  lineEnd: fc.constantFrom("\n", "\r\n", "\r", "\r\r\n"),
  encoding: fc.constantFrom("utf8", "utf8 with mark", "utf16le", "utf16be"),
  title: fc.constantFrom(
    [],
    ["Run 7, 12.5 V supply", ""],
    ["Operator: A. N. Other", "2024"],
    ["sep=;"],
  ),
  blankRowAt: fc.nat(40),
  trailingSeparator: fc.boolean(),
  finalLineEnd: fc.boolean(),
});

function saved(table: string[][], how) {
  const quoted = how.quoted || (how.decimal === "," && how.separator.includes(","));
  const cell = (text: string) => (quoted ? `"${text}"` : text).replace(/(?<=\d)\./, how.decimal);
  const lines = table.map(
    (cells) => cells.map(cell).join(how.separator) + (how.trailingSeparator ? how.separator : ""),
  );
  const text =
    [...how.title, ...lines.toSpliced(how.blankRowAt, 0, "")].join(how.lineEnd) +
    (how.finalLineEnd ? how.lineEnd : "");
  if (how.encoding.startsWith("utf8")) return how.encoding === "utf8" ? text : `\ufeff${text}`;
  const wide = Buffer.from(`\ufeff${text}`, "utf16le");
  return how.encoding === "utf16be" ? wide.swap16() : wide;
}

test("however a table is saved, it gives exactly the same waveform", async () => {
  const millivolts = fc.array(
    fc.array(fc.integer({ min: -99_999, max: 99_999 }), { minLength: 3, maxLength: 3 }),
    { minLength: 4, maxLength: 30 },
  );
  const shape = fc.record({
    channels: fc.integer({ min: 1, max: 3 }),
    heading: fc.constantFrom("none", "names", "brackets", "units row"),
    firstStep: fc.integer({ min: -50, max: 50 }),
    scientific: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(
      millivolts,
      shape,
      saving,
      async (rows, { channels, heading, firstStep, scientific }, how) => {
        const names = ["CH1", "CH2", "CH3"].slice(0, channels);
        const scale = heading === "none" || heading === "names" ? 1000 : 1;
        const print = (milli: number) =>
          scientific ? (milli / scale).toExponential(5) : (milli / scale).toFixed(4);
        const head = {
          none: [],
          names: [["Time", ...names]],
          brackets: [["Time (ms)", ...names.map((name) => `${name} [mV]`)]],
          "units row": [
            ["Time", ...names],
            ["ms", ...names.map(() => "mV")],
          ],
        }[heading];
        const body = rows.map((row, at) =>
          [(firstStep + at) * 2, ...row.slice(0, channels)].map(print),
        );

        expect(plain(await read(saved([...head, ...body], how)))).toEqual({
          sampleIntervalS: 0.002,
          startTimeS: (firstStep * 2) / 1000,
          channels: names.map((name, at) => ({
            // With no heading, a title that has the separator in it cannot be told from one.
            name: heading === "none" ? expect.any(String) : name,
            unit: "V",
            samples: rows.map((row) => row[at] / 1000),
          })),
        });
      },
    ),
    fuzzing(600),
  );
});

test("any number, however it is printed, is read as JavaScript reads it", async () => {
  const printed = fc
    .tuple(
      fc.oneof(
        fc.double({ min: -1e30, max: 1e30, noNaN: true }),
        fc.integer().map((n) => n / 7919),
      ),
      fc.nat(20),
      fc.constantFrom("toExponential", "toFixed"),
    )
    .map(([value, digits, format]) => value[format](digits));
  await fc.assert(
    fc.asyncProperty(fc.array(printed, { minLength: 100, maxLength: 200 }), async (cells) => {
      const { channels } = await read(
        `t,v\n${cells.map((cell, at) => `${at}.0,${cell}`).join("\n")}`,
      );
      expect([...channels[0].samples]).toEqual(cells.map(Number));
    }),
    fuzzing(100),
  );
});

test("an export reads back as the same waveform", async () => {
  const value = fc.oneof(
    fc.double({ min: -1e9, max: 1e9, noNaN: true }).map((v) => v + 0),
    fc.constantFrom(NaN, Infinity, -Infinity),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(value, { maxLength: 50 }),
      fc.constantFrom(2.5e-11, 1e-6, 0.0008, 1, 60),
      fc.constantFrom("CH1", "a, b", "Канал 1", "1", "x"),
      async (values, intervalS, name) => {
        const waveform = synthesise(values.length + 2, intervalS, (_, at) => values[at - 1] ?? 1.5);
        waveform.channels[0].name = name;
        const pipe = new PassThrough();
        const [text] = await Promise.all([textOf(pipe), writeCsv(waveform, pipe)]);
        expect(plain(await read(text))).toEqual(plain(waveform));
      },
    ),
    fuzzing(150),
  );
});

describe("fuzzing", () => {
  const channel = {
    name: "CH1",
    unit: "V",
    encoding: "i8",
    zeroCode: 0,
    perCode: 0.1,
    offset: 0,
  } as const;
  const capture = captureHead({
    sampleCount: 4,
    sampleIntervalS: 1,
    startTimeS: 0,
    channels: [channel],
    notes: [],
    source: {},
  });

  async function readsOrRefuses(content: string | Uint8Array) {
    const waveform = await read(content).catch((error) => {
      if (error instanceof BrokerError && error.code !== "INTERNAL" && error.remedy) return;
      throw error;
    });
    if (!waveform) return;
    expect(waveform.sampleCount).toBeGreaterThan(0);
    expect(waveform.sampleIntervalS).toBeGreaterThan(0);
    expect([waveform.sampleIntervalS, waveform.startTimeS].every(Number.isFinite)).toBe(true);
    for (const { samples, bits } of waveform.channels)
      expect((samples ?? bits).length).toBe(waveform.sampleCount);
    await analyse("data_measure", waveform, {}, "");
  }

  test.each([
    ["table", Object.values(layouts).map(([text]) => Buffer.from(text)), 3000],
    [
      "WAV file",
      [
        wavFile({ channels: 2, data: Buffer.alloc(24, 7) }),
        wavFile({ tag: 3, bits: 32, extensible: true, data: Buffer.alloc(16, 64) }),
      ],
      600,
    ],
    ["maker's table", Object.values(makers).map(([text]) => Buffer.from(text)), 1500],
    ["value change dump", [Buffer.from(dump)], 800],
    ["capture", [Buffer.concat([capture, Buffer.of(1, 2, 3, 4)])], 400],
  ])("a mangled %s is read, or refused with a remedy", async (_, samples, runs) => {
    await fc.assert(fc.asyncProperty(mutated(samples), readsOrRefuses), fuzzing(runs));
  });

  test("a sigrok session with a mangled archive or metadata is read, or refused with a remedy", async () => {
    const keys = Buffer.from("samplerate=1 MHz\nunitsize=2\nprobe1=a\nprobe9=b\nanalog17=c");
    const members = { "logic-1-1": Buffer.alloc(40, "abc"), "analog-1-17-1": Buffer.alloc(80, 63) };
    const session = (text: Buffer) => sessionFile([text.toString()], members);
    const files = fc.oneof(mutated([session(keys)]), mutated([keys]).map(session));
    await fc.assert(fc.asyncProperty(files, readsOrRefuses), fuzzing(600));
  });
});
