/** Drops the last digits, which after arithmetic are only rounding error. */
export const tidy = (value: number, digits = 12): number => Number(value.toPrecision(digits));

/** `value` × 10^shift, as exactly as if it had been written so. */
export function shifted(value: number, shift: number): number {
  if (shift === 0 || !Number.isFinite(value)) return value;
  const [digits, exponent] = value.toExponential().split("e");
  return Number(`${digits}e${Number(exponent) + shift}`);
}
