export interface Statistics {
  /** The number of finite samples, which are the only ones in any figure. */
  count: number;
  min: number;
  max: number;
  mean: number;
  rms: number;
}

/** Summing in blocks keeps the rounding error of ten million terms out of the twelfth digit. */
const BLOCK = 4096;

export function statistics(samples: Float64Array): Statistics {
  let [count, min, max, sum, squares] = [0, Infinity, -Infinity, 0, 0];
  for (let from = 0; from < samples.length; from += BLOCK) {
    const block = sumBlock(samples, from, Math.min(samples.length, from + BLOCK));
    count += block.count;
    sum += block.sum;
    squares += block.squares;
    min = Math.min(min, block.min);
    max = Math.max(max, block.max);
  }
  const rms = Math.sqrt(squares / count);
  // What rounding leaves of a sum that is zero would show as femtovolts.
  return { count, min, max, mean: Math.abs(sum / count) < rms * 1e-14 ? 0 : sum / count, rms };
}

function sumBlock(
  samples: Float64Array,
  from: number,
  to: number,
): Record<"count" | "min" | "max" | "sum" | "squares", number> {
  let count = 0;
  let min = Infinity;
  let max = -Infinity;
  let sum = 0;
  let squares = 0;
  for (let at = from; at < to; at++) {
    const value = samples[at] as number;
    if (!Number.isFinite(value)) continue;
    count++;
    sum += value;
    squares += value * value;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return { count, min, max, sum, squares };
}

export interface Levels {
  base: number;
  top: number;
}

const BINS = 100;
const HISTOGRAM_SAMPLES = 500_000;

/**
 * The two levels that a signal rests at, by the histogram method of IEEE 181: the commonest value
 * in each half of its range. A half with no such plateau, as in a triangle, gives its extreme.
 */
export function stateLevels(
  samples: Float64Array,
  { min, max }: Pick<Statistics, "min" | "max">,
): Levels {
  const [counts, sums] = [new Float64Array(BINS + 1), new Float64Array(BINS + 1)];
  // Just short of BINS, so that the maximum falls in the last bin.
  const scale = (BINS * (1 - 1e-9)) / (max - min);
  const some = thinned(samples, HISTOGRAM_SAMPLES);
  for (let at = 0; at < some.length; at++) {
    const value = some[at] as number;
    const bin = value >= min && value <= max ? ((value - min) * scale) | 0 : BINS;
    (counts[bin] as number)++;
    (sums[bin] as number) += value;
  }
  const bins = Array.from({ length: BINS }, (_, bin) => ({
    count: counts[bin] ?? 0,
    sum: sums[bin] ?? 0,
  }));
  return {
    base: plateau(bins.slice(0, BINS / 2)) ?? min,
    top: plateau(bins.slice(BINS / 2).reverse()) ?? max,
  };
}

/** The value that lies `share` of the way from base to top. */
export const between = ({ base, top }: Levels, share: number): number =>
  base + share * (top - base);

/** The values below which these shares of the samples lie. Only 0 and 1 give the extremes. */
export function quantiles(samples: Float64Array, shares: number[]): number[] {
  const sorted = thinned(samples, 20_000).filter(Number.isFinite).sort();
  const inwards = (share: number): number =>
    (share < 0.5 ? Math.ceil : Math.floor)(share * (sorted.length - 1));
  return shares.map((share) => sorted[inwards(share)] ?? NaN);
}

/** Whether a signal stays at its top, as pulses do. A sine spends 41% of its upper half this near. */
export function restsAtTop(samples: Float64Array, levels: Levels): boolean {
  const [middle, least, most] = [between(levels, 0.5), between(levels, 0.9), between(levels, 1.1)];
  let [upper, near] = [0, 0];
  for (const value of thinned(samples, 20_000)) {
    if (value > middle) upper++;
    if (value > least && value < most) near++;
  }
  return near >= upper / 2;
}

/** At most `count` samples, each from a varying place in its stretch so as not to beat with a period. */
function thinned(samples: Float64Array, count: number): Float64Array {
  if (samples.length <= count) return samples;
  const [some, stride] = [new Float64Array(count), samples.length / count];
  for (let at = 0; at < count; at++)
    some[at] = samples[Math.floor((at + ((at * 0.618034) % 1)) * stride)] ?? NaN;
  return some;
}

/** `bins` go from the extreme inwards. */
function plateau(bins: { count: number; sum: number }[]): number | undefined {
  const mode = bins.reduce((best, bin) => (bin.count > best.count ? bin : best));
  const total = bins.reduce((sum, { count }) => sum + count, 0);
  // A converter's codes leave bins empty, or put two in one, without making a plateau.
  const used = bins.filter(({ count }) => count > 0).length;
  const standsOut = mode.count > (2.2 * total) / bins.length && mode.count > (1.5 * total) / used;
  return standsOut && mode !== bins[0] ? mode.sum / mode.count : undefined;
}
