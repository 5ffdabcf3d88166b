// The .bin of Keysight and Agilent scopes. Rigol's later scopes write the same, with small changes.
import type { FileHandle } from "node:fs/promises";
import { limits } from "../../../../protocols/limits.js";
import { tidy } from "../../numbers.js";
import { NO_UNIT } from "../../waveform.js";
import type { Encoding } from "../codes.js";
import type { Format } from "../format.js";
import {
  damagedRecord,
  logicLines,
  notInTime,
  readStoredRecord,
  tidyInterval,
  uncheckedVariant,
  type StoredRecord,
} from "../stored-record.js";
import { readHeader, type Header } from "./header.js";

export const keysightBin: Format = {
  name: "a Keysight or Rigol .bin",
  detect: (head) => /^(AG|RG)\d\d/.test(head.toString("latin1", 0, 4)) && head.includes(0),
  read: async (file, options) => readStoredRecord(file, await describe(file), options),
};

/** The bytes in which each version states a file's or a buffer's size. */
const sizeBytes: Partial<Record<string, number>> = { AG01: 4, AG10: 4, AG03: 8, RG01: 4, RG03: 8 };
const units = [NO_UNIT, "V", "s", NO_UNIT, "A", "dB", "Hz"];
const WAVEFORM_BYTES = 140;
const LOGIC_WAVEFORM = 6;
const LOGIC_BUFFER = 6;
/** What a buffer of each kind adds to its channel's name. */
const analogBuffers: Partial<Record<number, string>> = { 1: "", 2: " max", 3: " min" };
const MAX_BUFFERS = 16 * limits.joinedSegments;

/** One buffer of samples, with the header of the waveform that it belongs to. */
interface StoredBuffer {
  waveform: Header;
  kind: number;
  encoding: Encoding;
  position: number;
}

async function describe(file: FileHandle): Promise<StoredRecord> {
  const magic = (await readHeader(file, { length: 4 })).text(0, 4);
  const buffers = await findBuffers(file, magic);
  const first = buffers.find(({ waveform }) => units[waveform.u32(48)] === "s")?.waveform;
  if (!first) throw notInTime(units[buffers[0]?.waveform.u32(48) ?? 0] ?? NO_UNIT);

  const axisOf = (waveform: Header): string =>
    [waveform.u32(12), waveform.f64(32), waveform.u32(48)].join();
  const fits = ({ waveform, kind }: StoredBuffer): boolean =>
    axisOf(waveform) === axisOf(first) && (isLogic(waveform, kind) || kind in analogBuffers);
  const leftOut = new Set(buffers.filter((buffer) => !fits(buffer)).map(labelOf));

  // Each segment of a sequence repeats every channel, under the segment's own number.
  const bySegment = new Map<number, StoredBuffer[]>();
  for (const buffer of buffers.filter(fits)) {
    const number = buffer.waveform.u32(136);
    bySegment.set(number, [...(bySegment.get(number) ?? []), buffer]);
  }
  const segments = [...bySegment.values()];
  const [channels = []] = segments;
  const shapeOf = (segment: StoredBuffer[]): string =>
    segment.map((buffer) => `${labelOf(buffer)} ${buffer.kind} ${buffer.encoding}`).join();
  if (segments.some((segment) => shapeOf(segment) !== shapeOf(channels)))
    throw damagedRecord("its segments do not all have the same channels.");

  let pods = 0;
  const traces = channels.map((buffer, at) => {
    const { waveform, kind, encoding } = buffer;
    const label = labelOf(buffer);
    const stored = { encoding, positionOf: (n: number) => segments[n]?.[at]?.position ?? NaN };
    if (isLogic(waveform, kind)) {
      if (label === "EXT") return { ...stored, lines: [label] };
      const pod = Number(/^POD(\d)$/i.exec(label)?.[1] ?? ++pods);
      return { ...stored, lines: logicLines(8, 8 * (pod - 1)) };
    }
    const names = [`${label || `CH${at + 1}`}${analogBuffers[kind]}`];
    return { ...stored, names, unit: units[waveform.u32(52)] ?? NO_UNIT };
  });
  return {
    sampleCount: first.u32(12),
    sampleIntervalS: tidyInterval(first.f64(32)),
    // Rigol stores how long before the trigger the record starts.
    startTimeS: tidy(first.f64(40) * (magic.startsWith("RG") ? -1 : 1)),
    segments: segments.length,
    traces,
    notes: [...leftOut].map(
      (label) => `${JSON.stringify(label)} is left out, as it is not on the same time axis.`,
    ),
  };
}

const labelOf = ({ waveform }: StoredBuffer): string => waveform.text(112, 16);

const isLogic = (waveform: Header, kind: number): boolean =>
  kind === LOGIC_BUFFER || waveform.u32(4) === LOGIC_WAVEFORM;

/** The file's own size is not checked, because Rigol's MSO5000 states a wrong one. */
async function findBuffers(file: FileHandle, magic: string): Promise<StoredBuffer[]> {
  const width = sizeBytes[magic];
  if (!width) throw uncheckedVariant(`a Keysight or Rigol .bin of version ${magic}`);
  const waveforms = (await readHeader(file, { length: 8 + width })).u32(4 + width);
  const buffers: StoredBuffer[] = [];
  for (let position = 8 + width, left = waveforms; left > 0; left--) {
    const waveform = await readHeader(file, { position, length: WAVEFORM_BYTES });
    if (magic === "RG01" && waveform.u32(0) !== WAVEFORM_BYTES)
      throw uncheckedVariant("from a Rigol MSO5074 firmware whose header holds only defaults");
    const count = waveform.u32(8);
    if (waveform.u32(0) < WAVEFORM_BYTES || count < 1 || buffers.length + count > MAX_BUFFERS)
      throw damagedRecord("a waveform's header is damaged.");
    position += waveform.u32(0);
    for (let at = 0; at < count; at++) {
      const header = await readHeader(file, { position, length: 8 + width });
      const [kind, pointBytes] = [header.u16(4), header.u16(6)];
      const bytes = width === 8 ? header.i64(8) : header.u32(8);
      const encoding = pointBytes === 4 ? "f32" : "u8";
      const isSound = pointBytes === (kind === LOGIC_BUFFER ? 1 : 4) && header.u32(0) >= 8 + width;
      if (!isSound || bytes !== waveform.u32(12) * pointBytes)
        throw damagedRecord("a buffer's size is not that of its samples.");
      buffers.push({ waveform, kind, encoding, position: position + header.u32(0) });
      position += header.u32(0) + bytes;
    }
  }
  if (buffers.length === 0) throw damagedRecord("it holds no samples.");
  return buffers;
}
