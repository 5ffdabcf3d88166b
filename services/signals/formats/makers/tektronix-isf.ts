// Tektronix .isf: the scope's SCPI description of one waveform, and then its samples as a block.
import type { FileHandle } from "node:fs/promises";
import { tidy } from "../../numbers.js";
import { NO_UNIT } from "../../waveform.js";
import { readBytes } from "../binary.js";
import type { Encoding } from "../codes.js";
import { HEAD_BYTES, type Format } from "../format.js";
import {
  damagedRecord,
  notInTime,
  readStoredRecord,
  uncheckedVariant,
  type StoredRecord,
} from "../stored-record.js";

export const tektronixIsf: Format = {
  name: "a Tektronix .isf",
  detect: (head) => /^:?WFM(P|PRE|O|OUTPRE):/i.test(head.toString("latin1", 0, 12)),
  read: async (file, options) => readStoredRecord(file, await describe(file), options),
};

/** By BN_FMT and BYT_NR. */
const encodings: Partial<Record<string, Encoding>> = {
  RI1: "i8",
  RI2: "i16",
  RI4: "i32",
  RP1: "u8",
  RP2: "u16",
  RP4: "u32",
  FP4: "f32",
  FP8: "f64",
};

async function describe(file: FileHandle): Promise<StoredRecord> {
  const head = (await readBytes(file, 0, HEAD_BYTES)).toString("latin1");
  // A scope sends each key in full or in its short form, so a key is found by the short form.
  const field = (key: string): string =>
    new RegExp(`[:;]${key}[A-Z]* +("[^"]*"|[^;]*)`, "i").exec(head)?.[1]?.replaceAll('"', "") ?? "";
  const number = (key: string): number => parseFloat(field(key));

  if (!/^s(ec)?/i.test(field("XUN") || "s")) throw notInTime(field("XUN"));
  if (/^ASC/i.test(field("ENC"))) throw uncheckedVariant("a Tektronix .isf of ASCII samples");
  const block = /:CURVE? +#([1-9])/i.exec(head);
  const encoding = encodings[`${field("BN_F").toUpperCase()}${number("BYT_N")}`];
  if (!block || !encoding) throw damagedRecord("its Tektronix header is cut short or damaged.");
  const lengthAt = block.index + block[0].length;
  const position = lengthAt + Number(block[1]);
  const sampleCount = Number(head.slice(lengthAt, position)) / number("BYT_N");
  const end = position + sampleCount * number("BYT_N");

  const notes = [
    /^ENV/i.test(field("PT_F")) && "This is a peak-detect record: minima and maxima alternate.",
    (await file.stat()).size > end + 2 && "Only the file's first waveform was read.",
  ];
  return {
    sampleCount,
    sampleIntervalS: number("XIN"),
    startTimeS: tidy(number("XZE") - (number("PT_O") || 0) * number("XIN")),
    traces: [
      {
        names: [field("WFI").split(",")[0] || "CH1"],
        unit: unitOf(field("YUN")),
        encoding,
        bigEndian: !/^LSB/i.test(field("BYT_O")),
        zeroCode: number("YOF"),
        perCode: number("YMU"),
        offset: number("YZE"),
        positionOf: () => position,
      },
    ],
    notes: notes.filter((note) => note !== false),
  };
}

/** Older Tektronix scopes spell a unit out, and give "U" or "?" for one that they do not know. */
export function unitOf(written: string): string {
  if (/^(U|\?*)$/.test(written)) return NO_UNIT;
  return /^(Volt|Amp|Watt)/i.test(written) ? written.charAt(0).toUpperCase() : written;
}
