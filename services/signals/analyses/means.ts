import { countBefore, isLogic, timeAt, valueAt, type Channel, type Waveform } from "../waveform.js";
import { statistics } from "./levels.js";

/** Equal stretches of time, one after another. */
export interface Cells {
  fromS: number;
  cellS: number;
  count: number;
}

/** In a cell of this many samples, the parts of a sample at its ends no longer matter. */
const MANY_SAMPLES = 256;

export const durationOf = (waveform: Waveform): number =>
  timeAt(waveform, waveform.sampleCount - 1) - waveform.startTimeS;

/** The channel's mean in each cell, or NaN where it has no value. A narrow pulse still counts. */
export function cellMeans(waveform: Waveform, channel: Channel, cells: Cells): Float64Array {
  const { fromS, cellS, count } = cells;
  const { timesS, held, sampleCount, sampleIntervalS } = waveform;
  const means = new Float64Array(count);
  if (!timesS && !isLogic(channel) && cellS > MANY_SAMPLES * sampleIntervalS) {
    const startOf = (cell: number): number => countBefore(waveform, fromS + cell * cellS);
    return means.map(
      (_, cell) => statistics(channel.samples.subarray(startOf(cell), startOf(cell + 1))).mean,
    );
  }
  const weights = new Float64Array(count);
  // An even analog sample stands for the time around it, and uneven ones are joined by lines.
  const early = timesS || isLogic(channel) ? 0 : 0.5;
  const isJoined = timesS && !held && !isLogic(channel);
  const end = timesS ? sampleCount - 1 : sampleCount;
  const placeOf = (row: number): number => (timeAt(waveform, row - early) - fromS) / cellS;
  let row = Math.max(0, countBefore(waveform, fromS) - 1);
  for (let from = Math.max(0, placeOf(row)); row < end && from < count;) {
    const next = isLogic(channel) ? Math.min(end, channel.bits.nextChange(row)) : row + 1;
    const to = Math.min(count, placeOf(next));
    const value = (valueAt(channel, row) + valueAt(channel, isJoined ? next : row)) / 2;
    for (let cell = Math.floor(from); cell < to && to > from && Number.isFinite(value); cell++) {
      const weight = Math.min(to, cell + 1) - Math.max(from, cell);
      (means[cell] as number) += weight * value;
      (weights[cell] as number) += weight;
    }
    from = Math.max(from, to);
    row = next;
  }
  return means.map((sum, cell) => sum / (weights[cell] as number));
}

/** The values less their mean, with 0 for each that is missing. */
export function centred(values: Float64Array): Float64Array {
  const { mean } = statistics(values);
  return values.map((value) => (Number.isFinite(value) ? value - mean : 0));
}

export const varianceOf = (values: Float64Array): number => statistics(centred(values)).rms ** 2;

export const medianOf = (values: ArrayLike<number>): number =>
  Float64Array.from(values).sort()[values.length >> 1] ?? NaN;

export const meanOf = (values: number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / values.length;
