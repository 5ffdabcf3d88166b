/** With more than one dot it is a date, a version or an address, which `Number` makes NaN. */
const NUMBER = /(-?\d+(?:\.\d+)*(?:e[+-]?\d+)?)/i;
const WHOLE_NUMBER = /^-?\d+$/;

/** Equal, but that their numbers may differ by `tolerance` where at least one is a fraction. */
export function agree(a: string, b: string, tolerance: number): boolean {
  if (a === b || tolerance === 0) return a === b;
  const [left, right] = [a.split(NUMBER), b.split(NUMBER)];
  const isClose = (part: string, at: number): boolean => {
    const other = right[at] ?? "";
    if (part === other || at % 2 === 0) return part === other;
    // Two whole numbers count or name something. But a tiny error may round to either zero.
    if (WHOLE_NUMBER.test(part) && WHOLE_NUMBER.test(other))
      return /^(-00|0-0)$/.test(part + other);
    return Math.abs(Number(part) - Number(other)) <= tolerance;
  };
  return left.length === right.length && left.every(isClose);
}

/** The first lines of two texts that do not agree. A text that has ended gives undefined. */
export function firstDisagreement(
  a: string[],
  b: string[],
  agrees: (a: string, b: string) => boolean,
): { a: string | undefined; b: string | undefined } | undefined {
  for (let at = 0; at < Math.max(a.length, b.length); at++) {
    const lines = { a: a[at], b: b[at] };
    if (lines.a === undefined || lines.b === undefined || !agrees(lines.a, lines.b)) return lines;
  }
  return undefined;
}
