export interface Unit {
  /** "V", "s", "A" and so on; `INDEX` for a count of samples. */
  base: string;
  /** The power of ten that the unit's prefix stands for. */
  shift: number;
  /** The seconds in a minute or an hour. */
  factor?: number;
}

export const INDEX = "#";

// Prefixes are matched without regard to case, since headers get capitalised and no scope measures megavolts.
const prefixes: [RegExp, number][] = [
  [/^$/, 0],
  [/^(k|kilo|к)$/, 3],
  [/^(m|milli|м)$/, -3],
  [/^(u|μ|micro|mikro|мк)$/, -6],
  [/^(n|nano|н)$/, -9],
  [/^(p|pico)$/, -12],
  [/^(f|femto)$/, -15],
];

const bases: [RegExp, string][] = [
  [/^(.*?)(?:seconds?|secs?|sekunden?|s|с)$/, "s"],
  [/^(.*?)(?:volts?|v|в)(?: ?(?:dc|ac|rms))?$/, "V"],
  [/^(.*?)(?:amperes?|amps?|a|а)(?: ?(?:dc|ac|rms))?$/, "A"],
  [/^(.*?)(?:watts?|w)$/, "W"],
];

const others = /^(%|°?c|°f|db\w*|[km]?hz|m?bar|[km]?pa|psi|rpm|[km]?(ohms?|ω)|deg|°|fs)$/;

/** The unit that the whole of `text` names, if it names one. */
export function unitOf(text: string): Unit | undefined {
  const word = text.trim().toLowerCase();
  if (/^(sequence|index|samples?|points?)$/.test(word)) return { base: INDEX, shift: 0 };
  if (/^min(utes?)?$/.test(word)) return { base: "s", shift: 0, factor: 60 };
  if (/^(h|hours?)$/.test(word)) return { base: "s", shift: 0, factor: 3600 };
  // Pascals are not picoamperes, nor is full scale femtoseconds.
  if (others.test(word) && !/^(pA|fs)$/.test(text.trim())) return { base: text.trim(), shift: 0 };
  for (const [pattern, base] of bases) {
    const prefix = pattern.exec(word)?.[1];
    const shift = prefixes.find(([known]) => prefix !== undefined && known.test(prefix))?.[1];
    if (shift !== undefined) return { base, shift };
  }
  return undefined;
}

/** A cell of a units row: "Volt", "(ms)", "in s", or anything in brackets. */
export function unitCell(text: string): Unit | undefined {
  const bracketed = /^[([](.+)[)\]]$/.exec(text)?.[1];
  if (bracketed !== undefined) return unitOf(bracketed) ?? { base: bracketed, shift: 0 };
  return unitOf(text.replace(/^in /i, ""));
}

/** Takes the unit out of a name such as "CH1 (mV)", "C1 in V", "t/ms", "time_us" or "CH1V". */
export function splitLabel(label: string): { name: string; unit?: Unit | undefined } {
  for (const { 0: bracket, 1: inside = "" } of label.matchAll(/ ?[([]([^()[\]]+)[)\]]/g)) {
    const unit = unitCell(inside);
    if (unit) return { name: label.replace(bracket, "").trim(), unit };
  }
  // "Channel A" is a name, so a bare A is a unit only where nothing else can be meant.
  const whole = label.toUpperCase() === "A" ? undefined : unitCell(label);
  if (whole && !others.test(label.toLowerCase())) return { name: "", unit: whole };
  const [, name, tail] =
    /^(.+?)(?: in | ?\/ ?|, ?)(\S+)$/i.exec(label) ??
    /^(.+)[ _](\p{L}{2,}|[vs])$/iu.exec(label) ??
    /^(ch\d+)(m?[va])$/i.exec(label) ??
    /^(.+?)([muμ]V|mA)$/.exec(label) ??
    [];
  const unit = tail === undefined ? undefined : unitOf(tail);
  return name && unit && unit.base !== INDEX ? { name, unit } : { name: label };
}
