// LeCroy .trc: the blocks of the template LECROY_2_3, which may follow a SCPI block's length.
import type { FileHandle } from "node:fs/promises";
import { tidy } from "../../numbers.js";
import { readBytes } from "../binary.js";
import type { Format } from "../format.js";
import {
  damagedRecord,
  notInTime,
  readStoredRecord,
  tidyInterval,
  uncheckedVariant,
  type StoredRecord,
} from "../stored-record.js";
import { readHeader } from "./header.js";

const DESCRIPTOR_BYTES = 346;
/** Each segment of a sequence has its trigger's time, and then its first sample's time from that. */
const TRIGGER_BYTES = 16;
/** The offsets of the lengths of the blocks that come before the trigger table, and the samples. */
const BEFORE_TRIGGERS = [36, 40, 44];
const BEFORE_SAMPLES = [...BEFORE_TRIGGERS, 48, 52, 56];
const CHANNEL_INPUTS = 8;

const descriptorIn = (head: Buffer): number => head.subarray(0, 64).indexOf("WAVEDESC\0");

export const lecroyTrc: Format = {
  name: "a LeCroy .trc",
  detect: (head) => descriptorIn(head) >= 0,
  read: async (file, options) =>
    readStoredRecord(file, await describe(file, options.segment), options),
};

async function describe(file: FileHandle, segment = 1): Promise<StoredRecord> {
  const position = descriptorIn(await readBytes(file, 0, 64));
  const start = await readHeader(file, { position, length: 36 });
  const [template, bigEndian] = [start.text(16, 16), start.u16(34) === 0];
  if (template !== "LECROY_2_3")
    throw uncheckedVariant(`a LeCroy file of the template ${JSON.stringify(template)}`);
  const header = await readHeader(file, { position, length: DESCRIPTOR_BYTES, bigEndian });
  if (!/^(s|$)/i.test(header.text(244, 48))) throw notInTime(header.text(244, 48));
  if (header.u32(64) > 0) throw uncheckedVariant("a LeCroy .trc of extrema or complex values");
  if (header.u32(136) > 1) throw uncheckedVariant("a LeCroy .trc of which points were skipped");

  const after = (lengths: number[]): number =>
    lengths.reduce((sum, at) => sum + header.u32(at), position);
  const codeBytes = header.u16(32) === 0 ? 1 : 2;
  const segments = Math.max(1, header.u32(144));
  const sampleCount = header.u32(116) / segments;
  if (header.u32(60) < header.u32(116) * codeBytes)
    throw damagedRecord("its LeCroy descriptor contradicts itself.");

  // The descriptor's own start time is that of the first segment.
  const trigger = { position: after(BEFORE_TRIGGERS) + (segment - 1) * TRIGGER_BYTES, bigEndian };
  const startTimeS =
    segment > 1 && segment * TRIGGER_BYTES <= header.u32(48)
      ? (await readHeader(file, { ...trigger, length: TRIGGER_BYTES })).f64(8)
      : header.f64(180);
  const source = header.u16(344);
  return {
    sampleCount,
    sampleIntervalS: tidyInterval(header.f32(176)),
    startTimeS: tidy(startTimeS),
    segments,
    traces: [
      {
        names: [source < CHANNEL_INPUTS ? `C${source + 1}` : "CH1"],
        unit: header.text(196, 48),
        encoding: codeBytes === 1 ? "i8" : "i16",
        bigEndian,
        perCode: header.f32(156),
        offset: -header.f32(160),
        positionOf: (at) => after(BEFORE_SAMPLES) + at * sampleCount * codeBytes,
      },
    ],
  };
}
