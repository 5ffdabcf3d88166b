// V8 counts lines and columns from 0, and we count from 1.
import type { Debugger } from "node:inspector";
import type { Range } from "../../../../protocols/model/debug.js";

export type Place = Range["start"];

export const placeOf = ({ lineNumber, columnNumber = 0 }: Debugger.Location): Place => [
  lineNumber + 1,
  columnNumber + 1,
];

export const v8Position = ([line, column]: Place): Debugger.ScriptPosition => ({
  lineNumber: line - 1,
  columnNumber: column - 1,
});

export const compare = (a: Place, b: Place): number => a[0] - b[0] || a[1] - b[1];

export const isWithin = (ranges: readonly Range[], place: Place): boolean =>
  ranges.some(({ start, end }) => compare(start, place) <= 0 && compare(place, end) < 0);

/** V8 takes only ranges that are in order and apart. */
export function skipList(scriptId: string, ranges: readonly Range[]): object[] {
  const merged: Range[] = [];
  for (const { start, end } of ranges.toSorted((a, b) => compare(a.start, b.start))) {
    const last = merged.at(-1);
    if (!last || compare(start, last.end) > 0) merged.push({ start, end });
    else if (compare(end, last.end) > 0) last.end = end;
  }
  const bounded = (place: Place) => v8Position(place.map((n) => Math.min(n, 2 ** 30)) as Place);
  return merged
    .filter(({ start, end }) => compare(start, end) < 0)
    .map(({ start, end }) => ({ scriptId, start: bounded(start), end: bounded(end) }));
}
