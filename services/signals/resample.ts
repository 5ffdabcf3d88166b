// Evenly spaced values from any channel, for a spectrum and for analyzer scripts.
import { BitsBuilder, type Bits } from "./bits.js";
import { formatSi } from "./format.js";
import { checkValueCount } from "./formats/problems.js";
import { tidy } from "./numbers.js";
import {
  countBefore,
  isLogic,
  timeAt,
  valueAt,
  type Channel,
  type LogicChannel,
  type Waveform,
} from "./waveform.js";

/** Even times, from the waveform's start. */
export interface Grid {
  sampleCount: number;
  sampleIntervalS: number;
}

/** A sample that is within this share of a step of the grid lies on it, however it was rounded. */
const SLACK = 1e-4;
/** A grid this fine places an edge within a millionth of the record. */
const FINE_SAMPLES = 2 ** 20;

/**
 * The grid on which all of the samples lie, if it has no more than about a million points. Failing
 * that, a fine one with two or three points in the shortest step, so far as `most` points allow.
 */
export function gridOf(waveform: Waveform, most = FINE_SAMPLES): Grid & { losesSteps?: boolean } {
  const { timesS, sampleCount, sampleIntervalS, startTimeS } = waveform;
  const spanS = (timesS?.at(-1) ?? startTimeS) - startTimeS;
  if (!timesS || spanS === 0) return { sampleCount, sampleIntervalS };
  const fineS = spanS / (Math.max(FINE_SAMPLES, sampleCount) - 1);
  const finestS = spanS / (Math.max(most, 2 * sampleCount) - 1);
  const shortestS = shortestStep(timesS);
  const stepS =
    commonStep(timesS, fineS) ?? roundedUp(Math.max(finestS, Math.min(fineS, shortestS / 3)));
  return {
    sampleCount: Math.ceil(spanS / stepS - SLACK) + 1,
    sampleIntervalS: stepS,
    losesSteps: shortestS < stepS * (1 - SLACK),
  };
}

/** Bits cost so little that a list of logic changes may get this many points. */
const MAX_LOGIC_POINTS = 100_000_000;

/** The grid on which an analyzer script counts its positions. */
export const scriptGridOf = (waveform: Waveform): ReturnType<typeof gridOf> =>
  gridOf(waveform, waveform.channels.every(isLogic) ? MAX_LOGIC_POINTS : undefined);

export interface EvenWaveform extends Grid {
  /** Each channel is resampled only when it is reached, so that one at a time takes memory. */
  channels: Iterable<Float64Array | Bits>;
  warning?: string | undefined;
}

export function forScript(waveform: Waveform): EvenWaveform {
  const { losesSteps, ...grid } = scriptGridOf(waveform);
  checkValueCount(grid.sampleCount * waveform.channels.filter((one) => !isLogic(one)).length);
  function* channels(): Generator<Float64Array | Bits> {
    for (const channel of waveform.channels)
      yield isLogic(channel)
        ? resampleLogic(waveform, channel, grid)
        : resample(waveform, channel, grid, 0, grid.sampleCount);
  }
  const step = formatSi(grid.sampleIntervalS, "s");
  const lost = losesSteps ? ", so a shorter pulse may be lost" : "";
  const warning = `The samples are not evenly spaced. The script sees them resampled every ${step}${lost}.`;
  return { ...grid, channels: channels(), warning: waveform.timesS && warning };
}

export function shortestStep(timesS: Float64Array): number {
  let shortestS = Infinity;
  for (let at = 1; at < timesS.length; at++) {
    const stepS = (timesS[at] as number) - (timesS[at - 1] as number);
    if (stepS > 0 && stepS < shortestS) shortestS = stepS;
  }
  return shortestS;
}

/** The greatest common divisor of the steps, to 12 digits of the times, if it is `leastS` or more. */
function commonStep(timesS: Float64Array, leastS: number): number | undefined {
  const [firstS = 0, lastS = 0] = [timesS[0], timesS.at(-1)];
  const quantumS = 10 ** (Math.floor(Math.log10(Math.max(-firstS, lastS))) - 12);
  let divisor = 0;
  for (const timeS of timesS) {
    for (let rest = Math.round((timeS - firstS) / quantumS); rest > 0;)
      [divisor, rest] = [rest, divisor % rest];
    if (divisor > 0 && divisor * quantumS < leastS) return undefined;
  }
  return divisor > 0 ? tidy(divisor * quantumS) : undefined;
}

/** To two digits, which makes a sample rate that a person can read. */
function roundedUp(value: number): number {
  const place = 10 ** (Math.floor(Math.log10(value)) - 1);
  return tidy(Math.ceil(value / place) * place);
}

/** A logic channel on the grid, still as bits. */
function resampleLogic(waveform: Waveform, { bits }: LogicChannel, grid: Grid): Bits {
  if (!waveform.timesS) return bits;
  const builder = new BitsBuilder();
  for (let row = 0; row < bits.length; row = bits.nextChange(row)) {
    const steps = (timeAt(waveform, row) - waveform.startTimeS) / grid.sampleIntervalS;
    builder.set(Math.ceil(steps - SLACK), bits.at(row));
  }
  return builder.finish(grid.sampleCount);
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
  const slackS = sampleIntervalS * SLACK;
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
