import {
  isLogic,
  runsOf,
  timeAt,
  type Channel,
  type LogicChannel,
  type TimeAxis,
} from "../waveform.js";
import { statistics, type Statistics } from "./levels.js";

/** A channel's amplitudes. Where samples are not evenly spaced, each counts for its share of time. */
export function statisticsOf(axis: TimeAxis, channel: Channel): Statistics {
  if (isLogic(channel)) return ofLogic(axis, channel);
  const stats = statistics(channel.samples);
  return axis.timesS ? { ...stats, ...byTime(channel.samples, axis.timesS, axis.held) } : stats;
}

function ofLogic(axis: TimeAxis, channel: LogicChannel): Statistics {
  const last = channel.bits.length - 1;
  let [count, highCount, knownS, highS] = [0, 0, 0, 0];
  runsOf(channel, (level, from, to) => {
    const lengthS = axis.timesS ? timeAt(axis, Math.min(to, last)) - timeAt(axis, from) : 0;
    count += to - from;
    highCount += level * (to - from);
    knownS += lengthS;
    highS += level * lengthS;
  });
  const mean = knownS > 0 ? highS / knownS : highCount / count;
  const [min, max] = [highCount < count ? 0 : 1, highCount > 0 ? 1 : 0];
  return { count, min, max, mean, rms: Math.sqrt(mean) };
}

/** By the trapezoid rule, or by rectangles where values hold. A missing sample's time is left out. */
function byTime(
  samples: Float64Array,
  timesS: Float64Array,
  held = false,
): Pick<Statistics, "mean" | "rms"> | undefined {
  let totalS = 0;
  let sum = 0;
  let squares = 0;
  for (let at = 1; at < samples.length; at++) {
    const before = samples[at - 1] as number;
    const after = held ? before : (samples[at] as number);
    if (!Number.isFinite(before + after)) continue;
    const lengthS = (timesS[at] as number) - (timesS[at - 1] as number);
    totalS += lengthS;
    sum += (lengthS * (before + after)) / 2;
    squares += (lengthS * (before * before + after * after)) / 2;
  }
  if (totalS === 0) return undefined;
  const [mean, rms] = [sum / totalS, Math.sqrt(squares / totalS)];
  // What rounding leaves of a sum that is zero would show as femtovolts.
  return { mean: Math.abs(mean) < rms * 1e-14 ? 0 : mean, rms };
}
