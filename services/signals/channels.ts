// What a call's `channel` may be: one of the waveform's, or arithmetic on them.
import { BrokerError } from "../../protocols/errors.js";
import { checkLogicAsNumbers } from "./formats/problems.js";
import { CODES, isLogic, NO_UNIT, valueAt, type Channel, type Waveform } from "./waveform.js";

type Sign = "+" | "-" | "*" | "/";
type Term = Channel | number | Operation;
interface Operation {
  sign: Sign;
  left: Term;
  right: Term;
}

const MAX_SIGNS = 16;
const NUMBER = /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

export function channelOf(waveform: Waveform, wanted: string): Channel {
  const { channels, sampleCount } = waveform;
  const found = channelNamed(channels, wanted);
  if (found) return found;
  const term = wanted.split(/[-+*/(]/).length > MAX_SIGNS + 1 ? undefined : parse(channels, wanted);
  if (term === undefined || !hasChannel(term)) {
    throw new BrokerError("INVALID_ARGUMENT", `There is no channel ${JSON.stringify(wanted)}.`, {
      remedy: `Name one of: ${channels.map(({ name }) => name).join(", ")}. Up to ${MAX_SIGNS} of + - * / may join them.`,
    });
  }
  const unit = unitOf(term) ?? NO_UNIT;
  if (channels.every(isLogic)) checkLogicAsNumbers(sampleCount, "Arithmetic");
  const compute = compile(term);
  const samples = new Float64Array(sampleCount);
  for (let at = 0; at < sampleCount; at++) samples[at] = compute(at);
  return { name: wanted.trim(), unit, samples };
}

/** Finds a channel by its name, by the number or letter that ends its name, or else by its place. */
function channelNamed(channels: Channel[], wanted: string): Channel | undefined {
  const key = wanted.trim().toLowerCase();
  const endOf = (name: string): string | undefined =>
    /\d+$|(?<= )\p{L}$/u.exec(name.toLowerCase())?.[0];
  const ending = channels.filter(
    ({ name }) => endOf(name) === key.replace(/^(c|ch|chan|channel) ?(?=\d)/, ""),
  );
  const numbered = channels.some(({ name }) => /\d$/.test(name));
  return (
    channels.find(({ name }) => name.toLowerCase() === key) ??
    (ending.length === 1 ? ending[0] : undefined) ??
    (ending.length === 0 && numbered ? undefined : channels[Number(key) - 1])
  );
}

/** A name may hold signs and brackets itself, so the text is cut only where both sides make sense. */
function parse(channels: Channel[], whole: string): Term | undefined {
  // "1-2" is two channels, as `channel: 1` is one. Beside a name, a number is a number.
  const hasOnlyPlaces = /^[-+*/()\d\s]+$/.test(whole);
  const known = new Map<string, Term | undefined>();
  const termOf = (untrimmed: string): Term | undefined => {
    const text = untrimmed.trim();
    if (!known.has(text)) known.set(text, text === "" ? undefined : read(text));
    return known.get(text);
  };
  const cut = (text: string, signs: string): Term | undefined => {
    for (let at = text.length - 2; at > 0; at--) {
      const sign = text[at] as Sign;
      const left = signs.includes(sign) ? termOf(text.slice(0, at)) : undefined;
      const right = left === undefined ? undefined : termOf(text.slice(at + 1));
      if (left !== undefined && right !== undefined) return { sign, left, right };
    }
    return undefined;
  };
  const read = (text: string): Term | undefined =>
    (NUMBER.test(text) && !hasOnlyPlaces ? Number(text) : channelNamed(channels, text)) ??
    cut(text, "+-") ??
    cut(text, "*/") ??
    (/^\(.*\)$/.test(text) ? termOf(text.slice(1, -1)) : undefined);
  return termOf(whole);
}

const hasChannel = (term: Term): boolean =>
  typeof term !== "number" &&
  (!("sign" in term) || hasChannel(term.left) || hasChannel(term.right));

function compile(term: Term): (at: number) => number {
  if (typeof term === "number") return () => term;
  if (!("sign" in term))
    return isLogic(term) ? (at) => valueAt(term, at) : (at) => term.samples[at] as number;
  const [left, right] = [compile(term.left), compile(term.right)];
  switch (term.sign) {
    case "+":
      return (at) => left(at) + right(at);
    case "-":
      return (at) => left(at) - right(at);
    case "*":
      return (at) => left(at) * right(at);
    case "/":
      // A sample that was over range has no known size, so a quotient by it is missing, not 0.
      return (at) => (Number.isFinite(right(at)) ? left(at) / right(at) : NaN);
  }
}

const NAMED_UNITS: Partial<Record<string, string>> = {
  "V*A": "W",
  "A*V": "W",
  "V/A": "Ω",
  "A/V": "S",
  "W/V": "A",
  "W/A": "V",
};

/** Undefined for a pure number, which is not the same as a unit that the file does not settle. */
function unitOf(term: Term): string | undefined {
  if (typeof term === "number") return undefined;
  if (!("sign" in term)) return isLogic(term) ? undefined : term.unit;
  const { sign } = term;
  const [left, right] = [unitOf(term.left), unitOf(term.right)];
  if (right === undefined) return left;
  if (left === NO_UNIT || right === NO_UNIT) return NO_UNIT;
  if (sign === "+" || sign === "-") {
    if (left === undefined || left === right) return right;
    throw new BrokerError("INVALID_ARGUMENT", `${left} ${sign} ${right} has no meaning.`, {
      remedy: "Add or subtract only channels that have the same unit.",
    });
  }
  const grouped = /[·/]/.test(right) ? `(${right})` : right;
  if (left === undefined) return sign === "*" ? right : `1/${grouped}`;
  // The codes of two channels may stand for different volts, so they do not cancel.
  if (left === right && left !== CODES) return sign === "*" ? `${grouped}²` : undefined;
  return NAMED_UNITS[left + sign + right] ?? `${left}${sign === "*" ? "·" : "/"}${grouped}`;
}
