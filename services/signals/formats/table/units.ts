import { NO_UNIT } from "../../waveform.js";

export interface Unit {
  /** "V", "s", "A" and so on; `INDEX` for a count of samples. */
  base: string;
  /** The power of ten that the unit's prefix stands for. */
  shift: number;
  /** The seconds in a minute or an hour. */
  factor?: number;
}

export const INDEX = "#";
/** sigrok, and our own exports, write this where the unit of a logic channel would stand. */
export const LOGIC = "logic";
/** Our exports write this for `NO_UNIT`. */
export const NONE = "no unit";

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
  // "ADC" is far more often a converter than a direct current.
  [/^(.*?)(?:amperes?|amps?|a|а)(?: dc| ?ac| ?rms)?$/, "A"],
  [/^(.*?)(?:watts?|w)$/, "W"],
];

const others = /^(%|°?c|°f|db\w*|[km]?hz|m?bar|[km]?pa|psi|rpm|[km]?(ohms?|ω)|deg|°|fs)$/;

/** The unit that the whole of `text` names, if it names one. */
export function unitOf(text: string): Unit | undefined {
  const word = text.trim().toLowerCase();
  if (/^(sequence|counter|index|samples?|points?)$/.test(word)) return { base: INDEX, shift: 0 };
  if (word === LOGIC) return { base: LOGIC, shift: 0 };
  if (word === NONE) return { base: NO_UNIT, shift: 0 };
  if (/^min(utes?)?$/.test(word)) return { base: "s", shift: 0, factor: 60 };
  if (/^(h|hours?)$/.test(word)) return { base: "s", shift: 0, factor: 3600 };
  // Pascals are not picoamperes, nor is full scale femtoseconds.
  if (others.test(word) && !/^(pA|fs)$/.test(text.trim())) return { base: text.trim(), shift: 0 };
  for (const [pattern, base] of bases) {
    const prefix = pattern.exec(word)?.[1]?.trim();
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

/** Short and in capitals, as W, MS and VDC are, a heading is a name although it spells a unit. */
export const isAbbreviation = (label: string): boolean => /^(?!V$)[A-Z]{1,3}$/.test(label);

/** A simulator's V(node) or I(R1), whose brackets hold no unit; or a formula of those. */
function spiceLabel(label: string): Label | undefined {
  const [, quantity, inside = "", formula] =
    /^-?(V|I[a-z]?)\(([^()]+)\)([-+*/]\S+)?$/i.exec(label) ?? [];
  if (quantity === undefined) return undefined;
  if (formula) return { name: label };
  const base = quantity.toUpperCase() === "V" ? "V" : "A";
  return unitOf(inside)?.base === base ? undefined : { name: label, unit: { base, shift: 0 } };
}

export interface Label {
  name: string;
  unit?: Unit | undefined;
}

/** Takes the unit out of a name such as "CH1 (mV)", "C1 in V", "t/ms", "time_us" or "CH1V". */
export function splitLabel(label: string): Label {
  const spice = spiceLabel(label);
  if (spice) return spice;
  for (const { 0: bracket, 1: inside = "", index } of [
    ...label.matchAll(/ ?[([]([^()[\]]+)[)\]]/g),
  ].reverse()) {
    // Square brackets that stand apart hold a unit even if we do not know it.
    const unit = unitCell(/^ \[\D/.test(bracket) ? bracket.trim() : inside);
    if (unit)
      return { name: (label.slice(0, index) + label.slice(index + bracket.length)).trim(), unit };
  }
  if (isAbbreviation(label) || /^(a|w|v[ad]c)$/i.test(label)) return { name: label };
  const whole = unitCell(label);
  // V may be the second of the phases U, V and W.
  if (whole && !others.test(label.toLowerCase()))
    return { name: label === "V" ? label : "", unit: whole };
  const [, name, tail] =
    /^(.+?)(?: in | ?\/ ?|, ?)(\S+)$/i.exec(label) ??
    /^(.+)[ _](\p{L}{2,}|[vs])$/iu.exec(label) ??
    /^(ch\d+)(m?[va])$/i.exec(label) ??
    /^(.+?)([muμ]V|mA)$/.exec(label) ??
    [];
  const unit = tail === undefined ? undefined : unitOf(tail);
  return name && unit && ![INDEX, LOGIC].includes(unit.base) ? { name, unit } : { name: label };
}
