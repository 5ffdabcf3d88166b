// Tells evenly spaced times, however coarsely they were printed, from uneven ones.
import { tidy } from "../../numbers.js";
import type { TimeAxis } from "../../waveform.js";

const FLOAT32_ERROR = 2 ** -23;
/** The share of a step by which a time may be off and not matter. */
const NEGLIGIBLE = 0.05;

/** The axis of `times`, if they rise evenly but for rounding. */
export function evenAxis(times: Float64Array): (TimeAxis & { coarse?: true }) | undefined {
  const startTimeS = times[0] ?? NaN;
  const stepS = ((times.at(-1) ?? NaN) - startTimeS) / (times.length - 1);
  if (!(stepS > 0 && Number.isFinite(stepS))) return undefined;
  let at = 0;
  while (
    at < times.length &&
    Math.abs((times[at] as number) - startTimeS - at * stepS) <= stepS * NEGLIGIBLE
  )
    at++;
  if (at === times.length) return { startTimeS, sampleIntervalS: tidy(stepS) };
  return hasOnlyGaps(times, stepS) ? undefined : fitWithinRounding(times);
}

/** One dropped row looks just like rounding to the step, but rounding leaves many odd steps. */
function hasOnlyGaps(times: Float64Array, stepS: number): boolean {
  let long = 0;
  for (let at = 1; at < times.length; at++) {
    const step = (times[at] as number) - (times[at - 1] as number);
    if (step === 0) return false;
    if (step > 1.5 * stepS) long++;
  }
  return long > 0 && long < 5;
}

/** A least-squares line, in which finely printed times count for more. */
function fitWithinRounding(times: Float64Array): (TimeAxis & { coarse: true }) | undefined {
  const errorOf = roundingError(times);
  const [middle, originS] = [times.length / 2, times[times.length >> 1] ?? 0];
  let [weights, sumX, sumY, sumXX, sumXY] = [0, 0, 0, 0, 0];
  times.forEach((timeS, at) => {
    const weight = errorOf(timeS) ** -2;
    const [x, y] = [at - middle, timeS - originS];
    weights += weight;
    sumX += weight * x;
    sumY += weight * y;
    sumXX += weight * x * x;
    sumXY += weight * x * y;
  });
  const stepS = (weights * sumXY - sumX * sumY) / (weights * sumXX - sumX * sumX);
  const startS = originS + (sumY - stepS * sumX) / weights - stepS * middle;
  const fits = times.every(
    (timeS, at) => Math.abs(timeS - startS - at * stepS) <= 1.5 * errorOf(timeS),
  );
  if (!fits || !(stepS > 0)) return undefined;
  const slackS = Math.max(errorOf(startS), errorOf(times.at(-1) ?? 0)) / 2;
  return {
    startTimeS: roundest(startS, slackS),
    sampleIntervalS: roundest(stepS, slackS / times.length),
    coarse: true,
  };
}

/** The shortest number that fits as well: a scope's interval is usually a round one. */
function roundest(value: number, tolerance: number): number {
  if (Math.abs(value) <= tolerance) return 0;
  let digits = 1;
  while (digits < 15 && Math.abs(tidy(value, digits) - value) > tolerance) digits++;
  return tidy(value, digits);
}

/** How far a time may be from the truth, judging by the digits that the file spends on them. */
function roundingError(times: Float64Array): (timeS: number) => number {
  let [digits, lastPlace] = [1, Infinity];
  // An odd stride, so as not to land only on round times.
  for (let at = 0; at < times.length; at += (times.length >> 11) * 10 + 1) {
    if (times[at] === 0) continue;
    const [mantissa = "", exponent] = Math.abs(times[at] ?? 0)
      .toExponential()
      .split("e");
    const count = mantissa.replace(".", "").length;
    digits = Math.max(digits, count);
    lastPlace = Math.min(lastPlace, Number(exponent) - count + 1);
  }
  return (timeS) => {
    const place = Math.max(lastPlace, Math.floor(Math.log10(Math.abs(timeS))) - digits + 1);
    return 10 ** place / 2 + Math.abs(timeS) * FLOAT32_ERROR;
  };
}

/** The rows at which a column of times starts again. */
export function restarts(times: Float64Array): number[] {
  const rows: number[] = [];
  for (let at = 1; at < times.length; at++) {
    if ((times[at] as number) < (times[at - 1] as number)) rows.push(at);
  }
  return rows;
}

export const countsByOne = (values: Float64Array): boolean =>
  Number.isInteger(values[0]) &&
  values.length > 1 &&
  values.every((value, at) => value === (values[0] ?? 0) + at);
