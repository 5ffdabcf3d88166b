import { tidy } from "./numbers.js";

const PREFIXES = ["f", "p", "n", "µ", "m", "", "k", "M", "G", "T"];

/** The SI prefix that suits a magnitude, and the factor that it stands for. */
export function prefixFor(magnitude: number, unit: string): { prefix: string; factor: number } {
  const takesPrefix = /^(V|A|W|s|Hz)$/.test(unit) && magnitude > 0;
  const thousands = takesPrefix
    ? Math.min(4, Math.max(-5, Math.floor(Math.log10(magnitude) / 3)))
    : 0;
  return { prefix: PREFIXES[thousands + 5] ?? "", factor: 1000 ** thousands };
}

/** Such as "1.25 ms". */
export function formatSi(value: number, unit: string, digits = 4): string {
  const { prefix, factor } = prefixFor(Math.abs(tidy(value, digits)), unit);
  return `${tidy(value / factor, digits)} ${prefix}${unit}`.trimEnd();
}

export const shorten = (text: string, chars: number): string =>
  text.length > chars ? `${text.slice(0, chars - 1)}…` : text;
