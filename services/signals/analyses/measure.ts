import type { Measurements } from "../../../protocols/operations/data.js";
import { formatSi } from "../format.js";
import { tidy } from "../numbers.js";
import {
  isLogic,
  timeAt,
  type AnalogChannel,
  type Channel,
  type TimeAxis,
  type Waveform,
} from "../waveform.js";
import { stateLevels, usualRange, type Levels, type Statistics } from "./levels.js";
import { statisticsOf } from "./statistics.js";
import { crossing, scanTransitions, type Transition } from "./transitions.js";

/** A figure, or why there is none. */
type Finding = number | string;
type Findings<Name extends keyof Measurements> = Record<Name, Finding>;
type Cycles = Findings<"frequencyHz" | "periodS" | "dutyPercent">;
type Cycle = Record<"lengthS" | "highS", number>;
type Edges = Findings<"riseTimeS" | "fallTimeS" | "overshootPercent">;

const noCycles = (why: string): Cycles => ({ frequencyHz: why, periodS: why, dutyPercent: why });
const noEdges = (why: string): Edges => ({ riseTimeS: why, fallTimeS: why, overshootPercent: why });

/** A cycle is odd if its length is this far from the median, as a share of it. */
const MAX_DEVIATION = 0.35;
/** With more odd cycles than this, a signal has no one frequency. */
const MAX_ODD_SHARE = 0.2;
/** Noise may have millions of edges, and timing more of them would not change a mean. */
const MAX_EDGES = 200_000;

export function measure(axis: Waveform, channel: Channel): Measurements {
  const { name, unit } = channel;
  const stats = statisticsOf(axis, channel);
  const findings = { ...amplitudes(stats), ...shape(axis, channel, stats) };
  const entries = Object.entries(findings);
  const figures = Object.fromEntries(
    entries.map(([key, found]) => [
      key,
      typeof found === "number" && Number.isFinite(found) ? found : null,
    ]),
  ) as Record<keyof typeof findings, number | null>;
  const reasons = entries.flatMap(([key, found]) =>
    typeof found === "string" ? [[key, found] as const] : [],
  );
  const skipped = axis.sampleCount - stats.count;
  return {
    name,
    unit,
    ...figures,
    ...(skipped > 0 && { skipped }),
    ...(reasons.length > 0 && { reasons: Object.fromEntries(reasons) }),
  };
}

function amplitudes({
  count,
  min,
  max,
  mean,
  rms,
}: Statistics): Findings<"min" | "max" | "mean" | "rms" | "peakToPeak"> {
  if (count > 0) return { min, max, mean: tidy(mean), rms: tidy(rms), peakToPeak: tidy(max - min) };
  const why = "no valid samples";
  return { min: why, max: why, mean: why, rms: why, peakToPeak: why };
}

function shape(axis: TimeAxis, channel: Channel, stats: Statistics): Cycles & Edges {
  const none = (why: string): Cycles & Edges => ({ ...noCycles(why), ...noEdges(why) });
  if (stats.count === 0) return none("no valid samples");
  if (stats.min === stats.max) return none("the signal is flat");
  if (isLogic(channel))
    return { ...cycles(axis, channel, { base: 0, top: 1 }).figures, ...noEdges("a logic channel") };
  const levels = stateLevels(channel.samples, stats);
  const isDistinct = levels.top - levels.base >= 0.2 * (stats.max - stats.min);
  const found = isDistinct ? cycles(axis, channel, levels) : undefined;
  const best = (found?.count ?? 0) > 1 ? undefined : beneathGlitches(axis, channel, stats);
  if (best) return { ...best.figures, ...edges(axis, channel, best.levels, stats) };
  if (!found) return none("no distinct high and low levels");
  return { ...found.figures, ...edges(axis, channel, levels, stats) };
}

/** One wild sample would pass for the top level, and hide a periodic signal below it. */
function beneathGlitches(
  axis: TimeAxis,
  channel: AnalogChannel,
  stats: Statistics,
): { figures: Cycles; levels: Levels } | undefined {
  const range = usualRange(channel.samples);
  const width = range.max - range.min;
  if (!(width > 0 && width < 0.75 * (stats.max - stats.min))) return undefined;
  const levels = stateLevels(channel.samples, range);
  const { figures, count } = cycles(axis, channel, levels);
  return count > 1 ? { figures, levels } : undefined;
}

const share = ({ base, top }: Levels, fraction: number): number => base + fraction * (top - base);

function edgesOf(channel: Channel, low: number, high: number): Transition[] {
  const found: Transition[] = [];
  scanTransitions(channel, low, high, (edge) => found.push(edge), MAX_EDGES);
  return found;
}

/** Each whole cycle, from an edge to the next of the same slope: its length, and its time high. */
function wholeCycles(axis: TimeAxis, channel: Channel, levels: Levels): Cycle[] {
  const found = edgesOf(channel, share(levels, 0.3), share(levels, 0.7));
  const timesS = found.map((edge) => timeAt(axis, crossing(channel, edge, share(levels, 0.5))));
  // Edges alternate, so every second one starts a cycle.
  return Array.from({ length: Math.max(0, (found.length - 1) >> 1) }, (_, cycle) => {
    const [startS = NaN, turnS = NaN, endS = NaN] = timesS.slice(2 * cycle, 2 * cycle + 3);
    return { lengthS: endS - startS, highS: found[0]?.rising ? turnS - startS : endS - turnS };
  });
}

/** `count` is the number of cycles that the figures rest on. */
function cycles(
  axis: TimeAxis,
  channel: Channel,
  levels: Levels,
): { figures: Cycles; count: number } {
  const all = wholeCycles(axis, channel, levels);
  if (all.length === 0) return { figures: noCycles("less than one whole cycle"), count: 0 };

  // A glitch cuts a cycle in two, and a dropout joins two. Those are left out, if they are few.
  const medianS = Float64Array.from(all, ({ lengthS }) => lengthS).sort()[all.length >> 1] ?? NaN;
  const isOdd = (at: number): boolean =>
    Math.abs((all[at]?.lengthS ?? medianS) / medianS - 1) > MAX_DEVIATION;
  const odd = all.filter((_, at) => isOdd(at)).length;
  const isCut = (at: number): boolean => isOdd(at) && (all[at]?.lengthS ?? 0) < medianS;
  const regular = all.filter((_, at) => !isOdd(at) && !isCut(at - 1) && !isCut(at + 1));
  if (odd > all.length * MAX_ODD_SHARE || regular.length === 0 || !(medianS > 0)) {
    return {
      figures: noCycles(`not periodic: ${odd} of ${all.length} cycles are of another length`),
      count: 0,
    };
  }
  const totalS = regular.reduce((sum, { lengthS }) => sum + lengthS, 0);
  const totalHighS = regular.reduce((sum, { highS }) => sum + highS, 0);
  const periodS = totalS / regular.length;
  const figures = {
    frequencyHz: tidy(1 / periodS, 7),
    periodS: tidy(periodS, 7),
    dutyPercent: tidy((100 * totalHighS) / totalS, 5),
  };
  return { figures, count: regular.length };
}

/** The mean time from 10% to 90% of the way between the levels. */
function edges(axis: TimeAxis, channel: Channel, levels: Levels, { max }: Statistics): Edges {
  const [low, high] = [share(levels, 0.1), share(levels, 0.9)];
  const found = edgesOf(channel, low, high);
  const timeOf = (edge: Transition, level: number): number =>
    timeAt(axis, crossing(channel, edge, level));
  const meanOf = (own: Transition[], slope: string): Finding => {
    if (own.length === 0) return `no ${slope} edge`;
    if (own.filter(({ from, to }) => to - from > 1).length * 2 < own.length)
      return `shorter than a sample (${formatSi(axis.sampleIntervalS, "s")})`;
    const totalS = own.reduce(
      (sum, edge) => sum + Math.abs(timeOf(edge, high) - timeOf(edge, low)),
      0,
    );
    return tidy(totalS / own.length, 5);
  };
  const rises = found.filter(({ rising }) => rising);
  const falls = found.filter(({ rising }) => !rising);
  return {
    riseTimeS: meanOf(rises, "rising"),
    fallTimeS: meanOf(falls, "falling"),
    overshootPercent:
      rises.length === 0
        ? "no rising edge"
        : tidy((100 * (max - levels.top)) / (levels.top - levels.base), 4),
  };
}
