/** Reads a hit condition; undefined if it is not one. Hits count from 1. */
export function parseHitCondition(text: string): ((hits: number) => boolean) | undefined {
  const [, operator, digits] = /^\s*(===?|=|>=|>|<=|<|%)?\s*(\d+)\s*$/.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const n = Number(digits);
  const tests: Record<string, (hits: number) => boolean> = {
    ">=": (hits) => hits >= n,
    ">": (hits) => hits > n,
    "<=": (hits) => hits <= n,
    "<": (hits) => hits < n,
    "%": (hits) => hits % n === 0,
  };
  return tests[operator ?? ""] ?? ((hits) => hits === n);
}
