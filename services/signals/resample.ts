// Evenly spaced values from any channel, for a spectrum and for analyzer scripts.
import { countBefore, isLogic, timeAt, valueAt, type Channel, type Waveform } from "./waveform.js";

/** Even times, from the waveform's start. */
export interface Grid {
  sampleCount: number;
  sampleIntervalS: number;
}

/** A grid finer than the mean spacing stops at this many samples. */
const MAX_FINE_SAMPLES = 2 ** 22;

/** Uneven samples get a grid with two samples in their shortest step, so that no pulse is lost. */
export function gridOf({ timesS, sampleCount, sampleIntervalS }: Waveform): Grid {
  if (!timesS) return { sampleCount, sampleIntervalS };
  const spanS = (timesS.at(-1) as number) - (timesS[0] as number);
  let stepS = sampleIntervalS;
  for (let at = 1; at < timesS.length; at++) {
    const lengthS = (timesS[at] as number) - (timesS[at - 1] as number);
    if (lengthS > 0 && lengthS < stepS) stepS = lengthS;
  }
  const steps = Math.min(Math.round((2 * spanS) / stepS), Math.max(MAX_FINE_SAMPLES, sampleCount));
  return { sampleCount: steps + 1, sampleIntervalS: spanS / steps || sampleIntervalS };
}

/** `count` values of the grid, from `first`. Analog samples are joined by lines, unless they hold. */
export function resample(
  waveform: Waveform,
  channel: Channel,
  { sampleIntervalS }: Grid,
  first: number,
  count: number,
): Float64Array {
  const { timesS, startTimeS } = waveform;
  if (!timesS && !isLogic(channel)) return channel.samples.subarray(first, first + count);
  const values = new Float64Array(count);
  if (!timesS) {
    for (let at = 0; at < count; at++) values[at] = valueAt(channel, first + at);
    return values;
  }
  const holds = waveform.held === true || isLogic(channel);
  // A sample that lies on the grid must be taken there, however either time was rounded.
  const slackS = sampleIntervalS * 1e-6;
  let row = Math.max(0, countBefore(waveform, startTimeS + first * sampleIntervalS) - 1);
  for (let at = 0; at < count; at++) {
    const timeS = startTimeS + (first + at) * sampleIntervalS;
    while ((timesS[row + 1] ?? Infinity) <= timeS + slackS) row++;
    const [before, pastS] = [valueAt(channel, row), timeS - timeAt(waveform, row)];
    const slope =
      holds || pastS <= slackS || row === timesS.length - 1
        ? 0
        : (valueAt(channel, row + 1) - before) /
          (timeAt(waveform, row + 1) - timeAt(waveform, row));
    values[at] = before + slope * pastS;
  }
  return values;
}
