// Tektronix .wfm, which Tektronix calls its reference waveform file.
import type { FileHandle } from "node:fs/promises";
import { tidy } from "../../numbers.js";
import { readBytes } from "../binary.js";
import { bytesPerCode, type Encoding } from "../codes.js";
import { HEAD_BYTES, type Format } from "../format.js";
import {
  damagedRecord,
  logicLines,
  notInTime,
  readStoredRecord,
  uncheckedVariant,
  type StoredRecord,
} from "../stored-record.js";
import { readHeader } from "./header.js";
import { unitOf } from "./tektronix-isf.js";

export const tektronixWfm: Format = {
  name: "a Tektronix .wfm",
  detect: (head) => head.toString("latin1", 2, 7) === ":WFM#",
  read: async (file, options) => readStoredRecord(file, await describe(file), options),
};

/** Where each version has its vertical axis, its time axis and the first frame's curve. */
const layouts: Partial<Record<string, { y: number; x: number; curve: number }>> = {
  "001": { y: 166, x: 478, curve: 790 },
  "002": { y: 168, x: 480, curve: 792 },
  "003": { y: 168, x: 488, curve: 808 },
};
const encodings: (Encoding | undefined)[] = [
  ...(["i16", "i32", "u32", undefined] as const),
  ...(["f32", "f64", "u8", "i8"] as const),
];
const [ANALOG, DIGITAL] = [2, 6];
const CURVE_BYTES = 30;
/** What each further frame of a FastFrame set adds to the header. */
const FRAME_BYTES = 54;

async function describe(file: FileHandle): Promise<StoredRecord> {
  const start = await readHeader(file, { length: 10 });
  const [bigEndian, version] = [start.u8(0) === 0xf0, start.text(7, 3)];
  const layout = layouts[version];
  if (!layout) throw uncheckedVariant(`a Tektronix .wfm of version ${JSON.stringify(version)}`);
  const { y, x, curve } = layout;
  const header = await readHeader(file, { length: curve + CURVE_BYTES, bigEndian });

  const [buffer, segments, kind] = [header.i32(16), header.u32(72) + 1, header.i32(122)];
  const encoding = encodings[header.i32(y + 72)];
  if (kind !== ANALOG && kind !== DIGITAL)
    throw uncheckedVariant("a Tektronix .wfm of a histogram or a waveform database");
  if (!/^(s|$)/i.test(header.text(x + 20, 20))) throw notInTime(header.text(x + 20, 20));
  const headerBytes = curve + CURVE_BYTES + (segments - 1) * FRAME_BYTES;
  if (!encoding || bytesPerCode({ encoding }) !== header.u8(15) || buffer < headerBytes)
    throw damagedRecord("its Tektronix header contradicts itself.");

  // The scope pads each frame at both ends, for its own interpolation.
  const [from, to, frameBytes] = [14, 18, 22].map((at) => header.u32(curve + at)) as Triple;
  const positionOf = (frame: number): number => buffer + frame * frameBytes + from;
  const isPaired = header.i32(y + 76) !== 0;
  const trailer = await readBytes(file, buffer + segments * frameBytes, HEAD_BYTES);
  const isIq = trailer.includes("IQ_");
  if (isPaired && !isIq) throw uncheckedVariant("a Tektronix .wfm of peak-detect pairs");

  const names = isIq ? ["I", "Q"] : [header.text(40, 32) || "CH1"];
  const stored = { encoding, bigEndian, positionOf };
  const scaling = { perCode: header.f64(y), offset: header.f64(y + 8) };
  return {
    sampleCount: (to - from) / header.u8(15) / names.length,
    // The interval that is stored is the one between an I and its Q.
    sampleIntervalS: tidy(header.f64(x) * names.length),
    startTimeS: tidy(header.f64(x + 8)),
    segments,
    traces: [
      kind === DIGITAL
        ? { ...stored, lines: logicLines(Math.min(16, 8 * header.u8(15))) }
        : { ...stored, ...scaling, names, unit: unitOf(header.text(y + 20, 20)) },
    ],
  };
}

type Triple = [number, number, number];
