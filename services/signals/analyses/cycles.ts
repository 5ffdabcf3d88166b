// The period as a signal's edges tell it. `period.ts` checks that against the signal's shape.
import { formatSi } from "../format.js";
import { meanOf, medianOf } from "./means.js";
import type { EdgeTimes } from "./transitions.js";

export interface Cycles {
  periodS: number;
  dutyPercent: number;
  /** The number of cycles that the figures rest on. */
  count: number;
  /** When the first of those cycles starts. */
  fromS: number;
  /** How many times a run of cycles is broken by odd ones, as by a gap or a glitch. */
  breaks: number;
  /** How much the cycles' lengths differ, as a share of the period. */
  scatter: number;
}

/** A cycle is odd if its length is this far from the median, as a share of it. */
const MAX_DEVIATION = 0.35;
/** With more odd cycles than this, a signal has no one frequency. */
const MAX_ODD_SHARE = 0.2;
/** Nor has it one if the mean periods of the record's quarters differ by more than this share. */
const MAX_DRIFT = 0.05;
const MAX_PULSES_IN_PATTERN = 16;

/** The cycles of `pulses` pulses each, or why they give no period. */
export function cyclesOf(edges: EdgeTimes, pulses: number): Cycles | string {
  const { timesS, firstRises, resolutionS } = edges;
  const step = 2 * pulses;
  // Where the width of the pulses varies, only the edges of one slope may keep time.
  const [even, odd] = [lengthsOf(timesS, 0, step), lengthsOf(timesS, 1, step)];
  const first = odd.length > 1 && scatterOf(odd) < scatterOf(even) / 2 ? 1 : 0;
  const lengthsS = first === 0 ? even : odd;
  if (lengthsS.length === 0) return "less than one whole cycle";

  // A glitch cuts a cycle in two, and a dropout joins two. Those are left out, if they are few.
  const medianS = medianOf(lengthsS);
  const allowedS = Math.max(MAX_DEVIATION * medianS, 1.01 * resolutionS);
  const isOdd = (at: number): boolean => Math.abs((lengthsS[at] ?? medianS) - medianS) > allowedS;
  const isCut = (at: number): boolean => isOdd(at) && (lengthsS[at] ?? 0) < medianS;
  const all = lengthsS.map((_, at) => at);
  const odds = all.filter(isOdd);
  const regular = all.filter((at) => !isOdd(at) && !isCut(at - 1) && !isCut(at + 1));
  if (odds.length > all.length * MAX_ODD_SHARE || regular.length === 0 || !(medianS > 0))
    return `not periodic: ${odds.length} of ${all.length} cycles are of another length`;

  const regularS = regular.map((at) => lengthsS[at] as number);
  const timeOf = (cycle: number, edge = 0): number => timesS[first + cycle * step + edge] as number;
  let leadingS = 0;
  for (const cycle of regular)
    for (let edge = 0; edge < step; edge += 2)
      leadingS += timeOf(cycle, edge + 1) - timeOf(cycle, edge);
  const periodS = meanOf(regularS);
  const leading = leadingS / regular.length / periodS;
  return (
    driftOf(regularS) ?? {
      periodS,
      dutyPercent: 100 * (firstRises === (first === 0) ? leading : 1 - leading),
      count: regular.length,
      fromS: timeOf(regular[0] as number),
      breaks: odds.filter((at) => !isOdd(at - 1)).length,
      scatter: scatterOf(regularS),
    }
  );
}

/** The share of some cycles that lies between a rising and a falling one of other `edges`. */
export function dutyOf({ timesS, firstRises }: EdgeTimes, cycles: Cycles): number {
  const { fromS, periodS, count } = cycles;
  const toS = fromS + Math.min(count, 100) * periodS;
  let highS = 0;
  for (let rise = firstRises ? 0 : -1; rise < timesS.length; rise += 2) {
    const endS = Math.min(toS, timesS[rise + 1] ?? toS);
    highS += Math.max(0, endS - Math.max(fromS, timesS[rise] ?? fromS));
  }
  return (100 * highS) / (toS - fromS);
}

/** The fewest pulses after which the edges come again as before, as those of ringing do. */
export function pulsesInPattern({ timesS, resolutionS }: EdgeTimes): number | undefined {
  const someS = timesS.slice(0, 16 * MAX_PULSES_IN_PATTERN);
  for (let pulses = 1; pulses <= MAX_PULSES_IN_PATTERN; pulses++) {
    const spansS = someS.slice(2 * pulses).map((timeS, at) => timeS - (someS[at] as number));
    if (spansS.length < Math.max(3, pulses)) return undefined;
    // Spans that differ by a sample are alike: that pattern is the sampling's, not the signal's.
    const isAlike = Math.max(...spansS) - Math.min(...spansS) <= 1.01 * resolutionS;
    if (isAlike || scatterOf(spansS) < 0.02 / pulses) return pulses;
  }
  return undefined;
}

/** The time from each `step`th edge to the next of them. */
function lengthsOf(timesS: number[], first: number, step: number): number[] {
  const lengthsS: number[] = [];
  for (let at = first + step; at < timesS.length; at += step)
    lengthsS.push((timesS[at] as number) - (timesS[at - step] as number));
  return lengthsS;
}

/** The mean distance from the mean, as a share of it. */
function scatterOf(lengthsS: number[]): number {
  const meanS = meanOf(lengthsS);
  return meanOf(lengthsS.map((lengthS) => Math.abs(lengthS / meanS - 1)));
}

function driftOf(lengthsS: number[]): string | undefined {
  const parts = Math.min(4, Math.ceil(lengthsS.length / 2));
  const startOf = (part: number): number => Math.round((part * lengthsS.length) / parts);
  const partsHz = Array.from(
    { length: parts },
    (_, part) => 1 / meanOf(lengthsS.slice(startOf(part), startOf(part + 1))),
  );
  const [leastHz, mostHz] = [Math.min(...partsHz), Math.max(...partsHz)];
  // Jitter, and few samples in a period, make the parts differ by chance.
  const stepS = meanOf(lengthsOf(lengthsS, 0, 1).map(Math.abs)) || 0;
  const chance = (stepS * leastHz) / Math.sqrt(lengthsS.length / parts);
  if (mostHz <= leastHz * (1 + MAX_DRIFT + chance)) return undefined;
  return `the frequency changes: parts of the record have ${formatSi(leastHz, "Hz", 3)} and ${formatSi(mostHz, "Hz", 3)}`;
}
