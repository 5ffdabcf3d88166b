import { formatSi } from "../format.js";
import { tidy } from "../numbers.js";
import { timeAt, type AnalogChannel, type Waveform } from "../waveform.js";
import { between, statistics } from "./levels.js";
import { meanOf } from "./means.js";
import type { Shape } from "./shape.js";
import { crossing, firstTransitions, type Transition } from "./transitions.js";

/** Each is a figure, or why there is none. */
export type Slopes = Record<"riseTimeS" | "fallTimeS" | "overshootPercent", number | string>;

/** The mean times from 10% to 90% of the way between the levels, and the overshoot. */
export function slopesOf(waveform: Waveform, channel: AnalogChannel, shape: Shape): Slopes {
  const [low, high] = [between(shape.levels, 0.1), between(shape.levels, 0.9)];
  const all = firstTransitions(channel, low, high);
  const found = typeof shape.period === "string" ? withoutSpikes(all) : all;
  const timeOf = (edge: Transition, level: number): number =>
    timeAt(waveform, crossing(channel, edge, level));
  const meanTimeOf = (own: Transition[], slope: string): number | string => {
    if (own.length === 0) return `no ${slope} edge`;
    if (own.filter(({ from, to }) => to - from > 1).length * 2 < own.length)
      return `shorter than a sample (${formatSi(waveform.sampleIntervalS, "s")})`;
    return tidy(meanOf(own.map((edge) => Math.abs(timeOf(edge, high) - timeOf(edge, low)))), 5);
  };
  const rises = found.filter(({ rising }) => rising);
  const falls = found.filter(({ rising }) => !rising);
  return {
    riseTimeS: meanTimeOf(rises, "rising"),
    fallTimeS: meanTimeOf(falls, "falling"),
    overshootPercent: rises[0] ? overshoot(channel, shape, rises[0]) : "no rising edge",
  };
}

/** A spike of a sample or two beside a slow step is no edge of that step. */
function withoutSpikes(edges: Transition[]): Transition[] {
  if (!edges.some(({ from, to }) => to - from > 40)) return edges;
  const isSpike = (at: number): boolean =>
    (edges[at + 1]?.to ?? Infinity) - (edges[at]?.from ?? 0) <= 4;
  return edges.filter((_, at) => !isSpike(at - 1) && !isSpike(at));
}

function overshoot({ samples }: AnalogChannel, shape: Shape, first: Transition): number | string {
  const { levels, max } = shape;
  if (max <= levels.top) return 0;
  // What comes before the first rise is not its overshoot.
  const isEarly = statistics(samples.subarray(0, first.to)).max === max;
  const peak = isEarly ? statistics(samples.subarray(first.to)).max : max;
  if (peak <= levels.top) return 0;
  if (!shape.isSquare) return "the signal does not settle at a top level";
  return tidy((100 * (peak - levels.top)) / (levels.top - levels.base), 4);
}
