import { limits } from "../../../../protocols/limits.js";
import { clip } from "../../../../protocols/text.js";

/** As COM converts an argument to a string. */
export const text = (value: unknown): string => (value === undefined ? "" : String(value));

export const label = (value: unknown): string => clip(text(value), limits.valueChars);

/** JSON has no NaN. */
export function sample(value: unknown): number | null {
  const number = Number(value);
  return Number.isFinite(number) ? number : null;
}

export const finite = (value: unknown): number => sample(value) ?? 0;
