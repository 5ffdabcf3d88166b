import { correlate, edgeDelay, type Pair } from "../analyses/align.js";
import { between, stateLevels } from "../analyses/levels.js";
import { cellMeans, durationOf } from "../analyses/means.js";
import { statisticsOf } from "../analyses/statistics.js";
import { edgeTimes } from "../analyses/transitions.js";
import { isLogic, type Waveform } from "../waveform.js";

const MIN_LIKENESS = 0.5;

/** The span of `a` that `b` covers too, when `b` is later by `offsetS`. It may be empty. */
export const overlapOf = (a: Waveform, b: Waveform, offsetS: number): [number, number] => [
  Math.max(a.startTimeS, b.startTimeS - offsetS),
  Math.min(a.startTimeS + durationOf(a), b.startTimeS + durationOf(b) - offsetS),
];

/** How much later `b` shows what `a` does, or undefined if they are alike at no offset. */
export function findOffset(a: Waveform, b: Waveform, pairs: Pair[]): number | undefined {
  const match = correlate(a, b, pairs);
  if (!match || match.likeness < MIN_LIKENESS) return undefined;
  const [inA, inB] = match.pair;
  const levels = isLogic(inA)
    ? { base: 0, top: 1 }
    : stateLevels(inA.samples, statisticsOf(a, inA));
  const band = [between(levels, 0.3), between(levels, 0.7)] as const;
  const byEdgesS = edgeDelay(edgeTimes(a, inA, ...band), edgeTimes(b, inB, ...band), match.offsetS);

  // A fault pulls the correlation aside, and the median edge hardly at all. So of these offsets
  // the one with the least mean distance wins, and none is taken where it gains nothing.
  const [fromS, toS] = overlapOf(a, b, match.offsetS);
  const cells = { fromS, cellS: match.cellS, count: Math.floor((toS - fromS) / match.cellS) };
  const ofA = cellMeans(a, inA, cells);
  const distanceAt = (offsetS: number): number => {
    const distances = cellMeans(b, inB, { ...cells, fromS: fromS + offsetS })
      .map((value, at) => Math.abs(value - (ofA[at] as number)))
      .filter(Number.isFinite);
    const total = distances.reduce((sum, distance) => sum + distance, 0);
    return distances.length > 0.9 * cells.count ? total / distances.length : Infinity;
  };
  const isNear = (offsetS: number): boolean =>
    Math.abs(offsetS - match.offsetS) < 0.1 * (toS - fromS);
  return [0, byEdgesS ?? NaN, match.offsetS]
    .filter(isNear)
    .map((offsetS) => ({ offsetS, distance: distanceAt(offsetS) }))
    .reduce((best, next) => (next.distance < 0.98 * best.distance - 1e-12 ? next : best)).offsetS;
}
