// How much later one signal comes than another.
import FFT from "fft.js";
import type { Channel, Waveform } from "../waveform.js";
import { cellMeans, centred, durationOf, medianOf } from "./means.js";
import type { EdgeTimes } from "./transitions.js";

export type Pair = [a: Channel, b: Channel];

export interface Match {
  /** What is at a time in `a` is this much later in `b`. */
  offsetS: number;
  /** The correlation there of the pair that is most alike, which is `pair`. */
  likeness: number;
  pair: Pair;
  /** The resolution of the search. */
  cellS: number;
}

const MAX_CELLS = 2 ** 14;
const MAX_PAIRS = 8;

/** The offset at which the pairs are most alike, with half or more of the shorter record in common. */
export function correlate(a: Waveform, b: Waveform, pairs: Pair[]): Match | undefined {
  const finestS = Math.min(...[a, b].map((one) => (one.timesS ? 0 : one.sampleIntervalS)));
  const cellS = Math.max(finestS, Math.max(durationOf(a), durationOf(b)) / MAX_CELLS);
  const countOf = (one: Waveform): number => Math.floor(durationOf(one) / cellS + 1e-6);
  const [countA, countB] = [countOf(a), countOf(b)];
  const shorter = Math.min(countA, countB);
  if (!(shorter >= 8)) return undefined;
  const valuesOf = (one: Waveform, channel: Channel): Float64Array =>
    centred(cellMeans(one, channel, { fromS: one.startTimeS, cellS, count: countOf(one) }));
  const curves = pairs
    .slice(0, MAX_PAIRS)
    .map(([inA, inB]) => correlations(valuesOf(a, inA), valuesOf(b, inB)));
  const sums = new Float64Array(countA + countB).map((_, at) =>
    curves.reduce((sum, curve) => sum + (curve[at] as number), 0),
  );

  const unmoved = countA + (a.startTimeS - b.startTimeS) / cellS;
  // A periodic signal fits at many offsets, and a large one could leave a fault out of the overlap.
  const scores = sums.map((sum, at) => {
    const overlap = Math.min(shorter, at, countA + countB - at) / shorter;
    const moved = Math.abs(at - unmoved);
    const bonus = moved <= 1 && sum >= Math.max(sums[at - 1] ?? 0, sums[at + 1] ?? 0) ? 1.2 : 1;
    const isPeak = sum >= (sums[at - 1] ?? 0) && sum >= (sums[at + 1] ?? 0);
    const nearness = 1 - 0.01 * Math.min(1, moved / sums.length);
    return isPeak && overlap >= 0.5 ? sum * overlap ** 0.2 * bonus * nearness : 0;
  });
  const best = scores.reduce(
    (most, score, at) => (score > (scores[most] as number) ? at : most),
    0,
  );
  if (best === 0) return undefined;
  const [left = 0, middle = 0, right = 0] = sums.subarray(best - 1, best + 2);
  const fraction = (left - right) / (2 * (left - 2 * middle + right)) || 0;
  const likenesses = curves.map((curve) => curve[best] as number);
  const likeness = Math.max(...likenesses);
  const pair = pairs[likenesses.indexOf(likeness)] as Pair;
  return { offsetS: (best + fraction - unmoved) * cellS, likeness, pair, cellS };
}

/** Pearson's correlation of the parts that overlap, where `b` is later by the index less `a.length`. */
function correlations(a: Float64Array, b: Float64Array): Float64Array {
  const products = lagProducts(a, b);
  const [inA, inB] = [moments(a), moments(b)];
  return new Float64Array(a.length + b.length).map((_, at) => {
    const lag = at - a.length;
    const [from, to] = [Math.max(0, -lag), Math.min(a.length, b.length - lag)];
    const [partA, partB] = [inA(from, to), inB(from + lag, to + lag)];
    const covariance = (products.at(2 * lag) as number) - (partA.sum * partB.sum) / (to - from);
    return covariance / Math.sqrt(partA.spread * partB.spread) || 0;
  });
}

/** The sum of any stretch, and its squares about its mean: NaN if the stretch is all but flat. */
function moments(
  values: Float64Array,
): (from: number, to: number) => Record<"sum" | "spread", number> {
  const [sums, squares] = [
    new Float64Array(values.length + 1),
    new Float64Array(values.length + 1),
  ];
  values.forEach((value, at) => {
    sums[at + 1] = (sums[at] as number) + value;
    squares[at + 1] = (squares[at] as number) + value * value;
  });
  const least = 1e-6 * (squares.at(-1) as number);
  return (from, to) => {
    const sum = (sums[to] as number) - (sums[from] as number);
    const spread = (squares[to] as number) - (squares[from] as number) - sum ** 2 / (to - from);
    return { sum, spread: spread > least ? spread : NaN };
  };
}

/** The sum of `a[i] * b[i + lag]` at index `2 * lag`, counted from the end for a negative lag. */
function lagProducts(a: Float64Array, b: Float64Array): Float64Array {
  const size = 2 ** Math.ceil(Math.log2(a.length + b.length));
  const fft = new FFT(size);
  const spectrumOf = (values: Float64Array): Float64Array => {
    const [padded, spectrum] = [new Float64Array(size), new Float64Array(2 * size)];
    padded.set(values);
    fft.realTransform(spectrum, padded);
    fft.completeSpectrum(spectrum);
    return spectrum;
  };
  const [ofA, ofB] = [spectrumOf(a), spectrumOf(b)];
  for (let at = 0; at < 2 * size; at += 2) {
    const [realA, imaginaryA] = [ofA[at] as number, ofA[at + 1] as number];
    const [realB, imaginaryB] = [ofB[at] as number, ofB[at + 1] as number];
    ofB[at] = realA * realB + imaginaryA * imaginaryB;
    ofB[at + 1] = realA * imaginaryB - imaginaryA * realB;
  }
  fft.inverseTransform(ofA, ofB);
  return ofA;
}

/** The median time from an edge of `a` to the edge of `b`, of the same slope, nearest `roughS` on. */
export function edgeDelay(
  a: EdgeTimes,
  b: EdgeTimes,
  roughS: number,
  prefersRising = false,
): number | undefined {
  const delaysOf = (rising: boolean): number[] => {
    const [fromS = [], toS = []] = [a, b].map(({ timesS, firstRises }) =>
      timesS.filter((_, at) => (at % 2 === 0) === (firstRises === rising)),
    );
    if (toS.length === 0) return [];
    let next = 0;
    const delaysS = fromS.map((timeS) => {
      const missOf = (at: number): number => Math.abs((toS[at] ?? Infinity) - timeS - roughS);
      while (missOf(next + 1) < missOf(next)) next++;
      return (toS[next] as number) - timeS;
    });
    // An edge near an end of the record may have no partner in it.
    const nearestS = delaysS.sort((x, y) => Math.abs(x - roughS) - Math.abs(y - roughS));
    return nearestS.slice(0, Math.max(1, Math.min(fromS.length, toS.length) - 1));
  };
  const rising = delaysOf(true);
  const delaysS = prefersRising && rising.length > 0 ? rising : [...rising, ...delaysOf(false)];
  return delaysS.length > 0 ? medianOf(delaysS) : undefined;
}
