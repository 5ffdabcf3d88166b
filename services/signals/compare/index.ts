// data_compare: whether one capture stays within a tolerance of another.
import { BrokerError } from "../../../protocols/errors.js";
import type { Args, Result } from "../../../protocols/operations/index.js";
import type { Pair } from "../analyses/align.js";
import { durationOf } from "../analyses/means.js";
import { statisticsOf } from "../analyses/statistics.js";
import { tidy } from "../numbers.js";
import { gridOf } from "../resample.js";
import { select } from "../select.js";
import type { Waveform } from "../waveform.js";
import { findDepartures, type Departure, type Limits } from "./departures.js";
import { findOffset, overlapOf } from "./offset.js";
import { pairUp } from "./pairs.js";
import { traceOf, type Trace } from "./trace.js";

export type CompareOptions = Omit<Args<"data_compare">, "a" | "b">;
export type Verdict = Omit<Result<"data_compare">, "image">;
type ChannelVerdict = Verdict["channels"][number];

export interface Comparison {
  verdict: Verdict;
  /** For each of the verdict's channels, both traces in `a`'s time. */
  traces: [a: Trace, b: Trace][];
}

/** The default tolerance, as a share of the range of `a`. */
const USUAL_SHARE = 0.05;

export function compare(wholeA: Waveform, wholeB: Waveform, options: CompareOptions): Comparison {
  const a = select(wholeA, options);
  const b = select(wholeB, { channel: options.channelB ?? options.channel });
  const { pairs, notes } = pairUp(a, b);
  const offsetS = options.offsetS ?? findOffset(a, b, pairs) ?? plainOffset(a, b, notes);
  const [fromS, toS] = overlapOf(a, b, offsetS);
  if (fromS > toS) {
    throw new BrokerError("INVALID_ARGUMENT", "At that offset, a and b have no time in common.", {
      remedy: "Leave out offsetS, and scopebus will find it.",
    });
  }
  const overlapPercent = tidy((100 * (toS - fromS)) / durationOf(a) || 100, 4);
  if (overlapPercent < 99) notes.push(`Only ${overlapPercent}% of a has its match in b.`);
  const toleranceS = options.toleranceS ?? Math.max(resolutionOf(a), resolutionOf(b));
  const traces = pairs.map(([inA, inB]): [Trace, Trace] => [
    traceOf(a, inA),
    traceOf(b, inB, offsetS),
  ]);
  const channels = traces.map((both, at) => {
    const tolerance = options.tolerance ?? usualTolerance(a, pairs[at] as Pair);
    return judge(both, { fromS, toS, tolerance, toleranceS });
  });
  notes.push(...a.notes.map((note) => `a: ${note}`), ...b.notes.map((note) => `b: ${note}`));
  const [first] = channels
    .flatMap(({ name, firstDeparture }) =>
      firstDeparture ? { channel: name, ...firstDeparture } : [],
    )
    .sort((x, y) => x.timeS - y.timeS);
  const verdict = {
    within: first === undefined,
    firstDeparture: first ?? null,
    offsetS: tidy(offsetS, 9) + 0,
    fromS: tidy(fromS),
    toS: tidy(toS),
    overlapPercent,
    toleranceS: tidy(toleranceS, 6),
    channels,
    ...(notes.length > 0 && { notes }),
  };
  return { verdict, traces };
}

function plainOffset(a: Waveform, b: Waveform, notes: string[]): number {
  const [fromS, toS] = overlapOf(a, b, 0);
  const asTheyAre = toS - fromS >= Math.min(durationOf(a), durationOf(b)) / 2;
  const how = asTheyAre ? "at their own times" : "from their starts";
  notes.push(`No shape in both could align the captures, so they were compared ${how}.`);
  return asTheyAre ? 0 : b.startTimeS - a.startTimeS;
}

/** How well an edge's time is known. A list of changes does not say how it was sampled. */
const resolutionOf = (waveform: Waveform): number =>
  Math.min(gridOf(waveform).sampleIntervalS, waveform.sampleIntervalS / (waveform.held ? 50 : 1));

function usualTolerance(a: Waveform, [channel]: Pair): number {
  const { min, max, count } = statisticsOf(a, channel);
  return count === 0 ? 0 : tidy(USUAL_SHARE * (max - min || Math.abs(max)), 3);
}

function judge([a, b]: [Trace, Trace], limits: Limits): ChannelVerdict {
  const [{ name, unit }] = a.channels;
  const { compared, first, worst, distance } = findDepartures(a, b, limits);
  if (compared === 0) {
    throw new BrokerError("INVALID_ARGUMENT", `At no time has ${name} a value in both a and b.`, {
      remedy: "Give channel as one that both captures recorded.",
    });
  }
  return {
    name,
    nameInB: b.channels[0].name,
    unit,
    tolerance: limits.tolerance,
    within: first === undefined,
    maxDifference: figure(worst ? Math.abs(worst.b - worst.a) : distance),
    firstDeparture: first ? describe(first) : null,
    worstDeparture: worst ? describe(worst) : null,
  };
}

/** Null stands for a sample that was over range. */
const figure = (value: number): number | null => (Number.isFinite(value) ? tidy(value, 6) : null);

const describe = ({ timeS, a, b }: Departure): NonNullable<ChannelVerdict["firstDeparture"]> => ({
  timeS: tidy(timeS, 10),
  a: figure(a),
  b: figure(b),
  difference: figure(b - a),
});
