// The arithmetic of zooming and panning.
import { clamp } from "../lib/format.js";

export type Span = readonly [from: number, to: number];

export const widthOf = ([from, to]: Span): number => to - from;

export const shareOf = (value: number, span: Span): number => (value - span[0]) / widthOf(span);

export const valueAt = (share: number, span: Span): number => span[0] + share * widthOf(span);

/** The span of that width that is as near to that start as `whole` allows. */
function within(from: number, width: number, whole: Span): Span {
  if (width >= widthOf(whole)) return whole;
  const start = clamp(from, whole[0], whole[1] - width);
  return [start, start + width];
}

export const panned = (span: Span, by: number, whole: Span): Span =>
  within(span[0] + by, widthOf(span), whole);

export const centred = (middle: number, width: number, whole: Span): Span =>
  within(middle - width / 2, width, whole);

/** What lies at `share` of the span stays where it is. */
export function zoomed(
  span: Span,
  factor: number,
  share: number,
  whole: Span,
  leastWidth: number,
): Span {
  const width = Math.max(leastWidth, widthOf(span) * factor);
  return within(valueAt(share, span) - share * width, width, whole);
}

/** The range of some values, with room above and below. */
export function rangeOf(values: readonly (number | null)[], room = 0.1): Span {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values)
    if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  if (low > high) return [-1, 1];
  const margin = low === high ? Math.abs(low) / 10 || 1 : (high - low) * room;
  return [low - margin, high + margin];
}
