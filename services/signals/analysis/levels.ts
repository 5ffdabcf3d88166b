export interface Statistics {
  /** Of finite samples, which are the only ones in any figure. */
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
  return { count, min, max, mean: sum / count, rms: Math.sqrt(squares / count) };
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
const HISTOGRAM_SAMPLES = 1_000_000;

/**
 * The two levels that a signal rests at, by the histogram method of IEEE 181: the commonest value
 * in each half of its range. A half with no such plateau, as in a triangle, gives its extreme.
 */
export function stateLevels(samples: Float64Array, { min, max }: Statistics): Levels {
  const [counts, sums] = [new Float64Array(BINS + 1), new Float64Array(BINS + 1)];
  // Just short of BINS, so that the maximum falls in the last bin.
  const scale = (BINS * (1 - 1e-9)) / (max - min);
  // A long record is sampled, in strides that vary so as not to beat with its period.
  const strides = 1 + 2 * Math.floor(samples.length / HISTOGRAM_SAMPLES);
  for (let at = 0; at < samples.length; at += 1 + ((Math.imul(at, 0x9e3779b1) >>> 8) % strides)) {
    const value = samples[at] as number;
    const bin = Number.isFinite(value) ? ((value - min) * scale) | 0 : BINS;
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

/** `bins` go from the extreme inwards. */
function plateau(bins: { count: number; sum: number }[]): number | undefined {
  const mode = bins.reduce((best, bin) => (bin.count > best.count ? bin : best));
  const total = bins.reduce((sum, { count }) => sum + count, 0);
  // A converter's codes leave bins empty, or put two in one, without making a plateau.
  const used = bins.filter(({ count }) => count > 0).length;
  const standsOut = mode.count > (2.2 * total) / bins.length && mode.count > (1.5 * total) / used;
  return standsOut && mode !== bins[0] ? mode.sum / mode.count : undefined;
}
