import { tidy } from "./numbers.js";

export interface Channel {
  name: string;
  /** The unit has no prefix: millivolts in a file are volts here. */
  unit: string;
  /** NaN where a sample is missing, and ±Infinity where it was over range. */
  samples: Float64Array;
}

export interface TimeAxis {
  /** The mean interval, where the samples are not evenly spaced. */
  sampleIntervalS: number;
  startTimeS: number;
  /** Each sample's time, only where they are not evenly spaced. */
  timesS?: Float64Array | undefined;
}

export interface Waveform extends TimeAxis {
  sampleCount: number;
  channels: Channel[];
  /** What the reader assumed or left out, for the user to see. */
  notes: string[];
}

/** The time at a position, which may lie between two samples. */
export function timeAt(axis: TimeAxis, position: number): number {
  if (!axis.timesS) return axis.startTimeS + position * axis.sampleIntervalS;
  const index = Math.floor(position);
  const before = axis.timesS[index] ?? NaN;
  return before + (position - index) * ((axis.timesS[index + 1] ?? before) - before);
}

/** How many samples come before `timeS`. */
export function countBefore(waveform: Waveform, timeS: number): number {
  let [low, high] = [0, waveform.sampleCount];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (timeAt(waveform, middle) < timeS) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Samples `from` up to but not including `to`, sharing the original's memory. */
export function slice(waveform: Waveform, from: number, to: number): Waveform {
  const timesS = waveform.timesS?.subarray(from, to);
  const spanS = timeAt(waveform, to - 1) - timeAt(waveform, from);
  return {
    sampleCount: to - from,
    sampleIntervalS: timesS && spanS > 0 ? tidy(spanS / (to - from - 1)) : waveform.sampleIntervalS,
    startTimeS: tidyTimeAt(waveform, from),
    timesS,
    channels: waveform.channels.map((channel) => ({
      ...channel,
      samples: channel.samples.subarray(from, to),
    })),
    notes: waveform.notes,
  };
}

/** `timeAt`, to a millionth of a sample, so that zero is 0 and not 2e-19. */
export function tidyTimeAt(axis: TimeAxis, position: number): number {
  const timeS = timeAt(axis, position);
  if (position === 0 || (axis.timesS && Number.isInteger(position))) return timeS;
  const decimals = Math.ceil(-Math.log10(axis.sampleIntervalS)) + 6;
  return tidy(Number(timeS.toFixed(Math.min(100, Math.max(0, decimals)))), 15) + 0;
}
