// Numbers of up to 20 digits, as Python and JavaScript print them, rounded correctly without
// making a string of each. The arithmetic is Dekker's, on pairs of doubles.

/** Each of these powers is exact as a double. */
export const POWERS = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

const ZERO = 48;
/** Any integer of this many digits is exact as a double. */
const EXACT_DIGITS = 15;
const MAX_DIGITS = 20;

/** The digits from `from` to `to`, skipping a decimal mark, times 10^power. NaN if unsure. */
export function longNumber(bytes: Uint8Array, from: number, to: number, power: number): number {
  let high = 0;
  let low = 0;
  let count = 0;
  for (let at = from; at < to; at++) {
    const digit = (bytes[at] as number) - ZERO;
    if (digit < 0 || (digit === 0 && count === 0)) continue;
    if (count++ < EXACT_DIGITS) high = high * 10 + digit;
    else low = low * 10 + digit;
  }
  if (count > MAX_DIGITS || power > 0 || power < -44) return NaN;
  if (count <= EXACT_DIGITS && power >= -22) return high / (POWERS[-power] as number);

  const scale = POWERS[Math.max(0, count - EXACT_DIGITS)] as number;
  const one = POWERS[Math.min(22, -power)] as number;
  const other = POWERS[Math.max(0, -power - 22)] as number;
  const divisor = one * other;
  const rough = (high * scale) / divisor;
  const remainder =
    high * scale -
    rough * divisor +
    (productError(high, scale) +
      low -
      productError(rough, divisor) -
      rough * productError(one, other));
  const correction = remainder / divisor;
  // Next to a tie between two doubles, the last bits of the correction would decide.
  const value = rough + correction * (1 + 1e-9);
  return value === rough + correction * (1 - 1e-9) ? value : NaN;
}

/** What `a * b` loses to rounding. */
function productError(a: number, b: number): number {
  const aHigh = upperHalf(a);
  const bHigh = upperHalf(b);
  return (
    aHigh * bHigh - a * b + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh)
  );
}

function upperHalf(value: number): number {
  const spread = value * (2 ** 27 + 1);
  return spread - (spread - value);
}
