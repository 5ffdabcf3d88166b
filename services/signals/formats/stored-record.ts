// A binary format's reader only describes where its samples lie. This file checks that
// description against the file, and reads the samples.
import type { FileHandle } from "node:fs/promises";
import { limits } from "../../../protocols/limits.js";
import type { ReadOptions } from "../../../protocols/model/signals.js";
import { BitsUnpacker } from "../bits.js";
import { tidy } from "../numbers.js";
import { NO_UNIT, type Channel, type Waveform } from "../waveform.js";
import { bytesPerCode, codeBatches, scaler, type Packing, type Scaling } from "./codes.js";
import { checkValueCount, needsSegment, Unreadable } from "./problems.js";

interface StoredTrace extends Packing {
  /** Where the first code of a segment is, counting segments from 0. */
  positionOf(segment: number): number;
}

export interface AnalogTrace extends StoredTrace, Scaling {
  /** A trace with several names holds the samples of those channels by turns. */
  names: string[];
  unit: string;
}

export interface LogicTrace extends StoredTrace {
  /** The name of each bit of a code, from the lowest. */
  lines: string[];
}

export interface StoredRecord {
  /** In each segment. */
  sampleCount: number;
  sampleIntervalS: number;
  startTimeS: number;
  /** The number of acquisitions, where the file holds a sequence of them. */
  segments?: number;
  traces: (AnalogTrace | LogicTrace)[];
  notes?: string[];
}

export const damagedRecord = (what: string): Unreadable =>
  new Unreadable(what, "Copy the file from the instrument again, or save the waveform as CSV.");

/** For a file that we recognise, and whose samples we could only guess at. */
export const uncheckedVariant = (variant: string): Unreadable =>
  new Unreadable(
    `it is ${variant}, which is not read because its scale could not be checked.`,
    "Save the waveform as CSV, on the instrument or in its maker's software.",
  );

export const notInTime = (unit: string): Unreadable =>
  new Unreadable(
    `its horizontal unit is ${JSON.stringify(unit)}, so it is a spectrum or the like, and not a waveform in time.`,
    "Save a channel's own waveform. data_spectrum gives the spectrum of that.",
  );

export async function readStoredRecord(
  file: FileHandle,
  record: StoredRecord,
  { segment }: ReadOptions,
): Promise<Waveform> {
  checkRecord(record, (await file.stat()).size);
  const { traces, segments = 1, notes = [] } = record;
  const chosen = chooseSegments(segments, segment);
  const sampleCount = record.sampleCount * chosen.length;
  checkValueCount(sampleCount * traces.reduce((sum, trace) => sum + codesPerSample(trace), 0));

  const channels: Channel[] = [];
  for (const trace of traces) {
    const count = record.sampleCount * codesPerSample(trace);
    const runs = chosen.map((each) => ({ position: trace.positionOf(each), count }));
    channels.push(
      ...(await ("lines" in trace ? readLogic(file, trace, runs) : readAnalog(file, trace, runs))),
    );
  }
  const joined = `The file's ${segments} segments are laid end to end, without the time between them. Give segment to read one.`;
  return {
    sampleCount,
    sampleIntervalS: record.sampleIntervalS,
    startTimeS: record.startTimeS,
    channels,
    ...(chosen.length > 1 ? { joinedSegments: segments, notes: [...notes, joined] } : { notes }),
  };
}

/** An interval that was kept as a 32-bit float has only seven digits: 1 ns reads as 9.9999997e-10. */
export const tidyInterval = (intervalS: number): number =>
  tidy(intervalS, Math.fround(intervalS) === intervalS ? 7 : 12);

const codesPerSample = (trace: AnalogTrace | LogicTrace): number =>
  "lines" in trace ? 1 : trace.names.length;

function checkRecord(record: StoredRecord, fileBytes: number): void {
  const { sampleCount, sampleIntervalS, startTimeS, traces, segments = 1 } = record;
  if (traces.length === 0 || !(sampleCount > 0)) throw damagedRecord("it holds no samples.");
  const scales = traces.flatMap((trace) =>
    "lines" in trace ? [] : [trace.zeroCode ?? 0, trace.offset ?? 0, trace.perCode ?? 1],
  );
  const figures = [1 / sampleIntervalS, startTimeS + sampleCount * sampleIntervalS, ...scales];
  if (!Number.isInteger(sampleCount) || sampleIntervalS < 0 || !figures.every(Number.isFinite))
    throw damagedRecord("its header gives no usable length, sample interval or scale.");
  for (const trace of traces) {
    const bytes = sampleCount * codesPerSample(trace) * bytesPerCode(trace);
    const fits = (position: number): boolean => position >= 0 && position + bytes <= fileBytes;
    if (!fits(trace.positionOf(0)) || !fits(trace.positionOf(segments - 1))) {
      const promised = (sampleCount * segments).toLocaleString("en");
      throw damagedRecord(`it is cut short: its header promises ${promised} samples.`);
    }
  }
}

function chooseSegments(segments: number, segment: number | undefined): number[] {
  if (segment !== undefined && segment > segments)
    throw needsSegment(segments, `it has no segment ${segment}.`);
  if (segment !== undefined) return [segment - 1];
  if (segments > limits.joinedSegments)
    throw needsSegment(segments, `it holds ${segments} segments.`);
  return Array.from({ length: segments }, (_, at) => at);
}

/** The codes of one trace in one segment. */
interface Run {
  position: number;
  count: number;
}

async function readAnalog(file: FileHandle, trace: AnalogTrace, runs: Run[]): Promise<Channel[]> {
  const { names, unit } = trace;
  const values = new Float64Array(runs.reduce((sum, { count }) => sum + count, 0));
  const scale = scaler(trace);
  for (const [at, run] of runs.entries()) {
    for await (const { first, codes } of codeBatches(file, run, trace))
      scale(codes, values, at * run.count + first);
  }
  return names.map((name, turn) => ({
    name,
    unit,
    samples: names.length === 1 ? values : values.filter((_, at) => at % names.length === turn),
  }));
}

async function readLogic(file: FileHandle, trace: LogicTrace, runs: Run[]): Promise<Channel[]> {
  const unpacker = new BitsUnpacker(2, [...trace.lines.keys()]);
  for (const run of runs) {
    for await (const { codes } of codeBatches(file, run, trace))
      unpacker.push(new Uint8Array(new Uint16Array(codes).buffer));
  }
  return unpacker
    .finish()
    .map((bits, line) => ({ name: trace.lines[line] as string, unit: NO_UNIT, bits }));
}

/** The names D0, D1 and so on. */
export const logicLines = (count: number, first = 0): string[] =>
  Array.from({ length: count }, (_, at) => `D${first + at}`);
