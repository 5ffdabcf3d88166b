import type { Level } from "../bits.js";
import { countBefore, isLogic, timeAt, type Channel, type Waveform } from "../waveform.js";

/** The first sample of each of `count` equal spans of time, and then the end. A span may be empty. */
export function bucketBounds(waveform: Waveform, count: number): number[] {
  const { sampleCount, startTimeS } = waveform;
  const spanS = timeAt(waveform, sampleCount - 1) - startTimeS;
  return Array.from({ length: count + 1 }, (_, bucket) =>
    waveform.timesS && bucket < count
      ? countBefore(waveform, startTimeS + (spanS * bucket) / count)
      : Math.ceil((sampleCount * bucket) / count),
  );
}

/** `extremes`, of any kind of channel. */
export function extremesOf(channel: Channel, from: number, to: number): [number, number] {
  if (!isLogic(channel)) return extremes(channel.samples, from, to);
  const { bits, unknown } = channel;
  const has = (level: Level): boolean => {
    let at = bits.find(level, from, to);
    while (at < to && unknown?.at(at)) at = bits.find(level, unknown.find(0, at, to), to);
    return at < to;
  };
  const levels = ([0, 1] as const).filter(has);
  return [levels[0] ?? NaN, levels.at(-1) ?? NaN];
}

/** The least and greatest of some samples, so that no spike is lost. NaN if all are missing. */
export function extremes(samples: Float64Array, from: number, to: number): [number, number] {
  let min = Infinity;
  let max = -Infinity;
  for (let at = from; at < to; at++) {
    const value = samples[at] as number;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return min <= max ? [min, max] : [NaN, NaN];
}
