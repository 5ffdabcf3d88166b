/** The hits that count: from `first` to `last`, those that `every` divides. Hits count from 1. */
export interface HitRange {
  first: number;
  last: number;
  every: number;
}

/** Reads a hit condition; undefined if it is not one. */
export function hitRange(text: string): HitRange | undefined {
  const [, operator, digits] = /^\s*(===?|=|>=|>|<=|<|%)?\s*(\d+)\s*$/.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const n = Number(digits);
  const bounds: Record<string, Partial<HitRange>> = {
    ">=": { first: n },
    ">": { first: n + 1 },
    "<=": { last: n },
    "<": { last: n - 1 },
    "%": { every: n },
  };
  const all = { first: 1, last: Number.MAX_SAFE_INTEGER, every: 1 };
  return { ...all, ...(bounds[operator ?? ""] ?? { first: n, last: n }) };
}

/** The same, as a test. */
export function parseHitCondition(text: string): ((hits: number) => boolean) | undefined {
  const range = hitRange(text);
  return range && ((hits) => hits >= range.first && hits <= range.last && hits % range.every === 0);
}
