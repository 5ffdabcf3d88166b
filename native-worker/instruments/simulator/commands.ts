// SCPI's grammar, and the pieces from which each dialect's table of commands is made.
import { parseNumber } from "../scpi/client.js";
import { ScpiFault, type ScopeModel, type Traits } from "./model.js";

/** A line without its end, or bytes to be sent just as they are. */
export type Reply = string | AsyncIterable<Buffer> | Iterable<Buffer>;

/** `suffix` is the number in the header, such as the 2 of CHANnel2. */
export interface Command {
  query?(suffix: number, argument: string): Reply;
  /** A few commands answer though they are no queries. */
  set?(argument: string, suffix: number): unknown;
  answers?: true;
}

/** By header, as manuals write them: capitals are the short form, [] is optional, # is a number. */
export type Commands = Record<string, Command>;

export interface SimulatorDialect {
  maker: string;
  /** The first model is the default. */
  models: Record<string, Traits>;
  commands(scope: ScopeModel, model: string): Commands;
}

export function headerPattern(header: string): RegExp {
  const source = header
    .replaceAll("*", "\\*")
    .replaceAll("[", "(?:")
    .replaceAll("]", ")?")
    .replace(/[a-z]+/g, "(?:$&)?")
    .replaceAll("#", "(\\d)");
  return new RegExp(`^:?${source}$`, "i");
}

export const illegal = (): ScpiFault => new ScpiFault(-224, "Illegal parameter value");

export function numberIn(argument: string): number {
  const value = parseNumber(argument);
  if (value === undefined) throw new ScpiFault(-104, "Data type error");
  return value;
}

export const scientific = (value: number): string =>
  value.toExponential(6).replace(/e([-+])(\d)$/, "e$10$2");

export const action = (run: () => void): Command => ({ set: run });

/** Where a setting's value is kept. `suffix` is as in `Command`. */
export interface Slot<Value> {
  get(suffix: number): Value;
  set(value: Value, suffix: number): unknown;
}

export const slot = <Holder, Key extends keyof Holder>(
  holder: Holder,
  key: Key,
  set: (value: Holder[Key]) => unknown = (value) => (holder[key] = value),
): Slot<Holder[Key]> => ({ get: () => holder[key], set });

export const numberSetting = (kept: Slot<number>, format: (value: number) => string): Command => ({
  query: (suffix) => format(kept.get(suffix)),
  set: (argument, suffix) => kept.set(numberIn(argument), suffix),
});

/** A position in a record, which is rounded to a whole number of at least `least`. */
export const positionSetting = (kept: Slot<number>, least = -Infinity): Command =>
  numberSetting({ ...kept, set: (at) => kept.set(Math.max(least, Math.round(at)), 0) }, String);

const shortForm = (mnemonic: string): string => mnemonic.replace(/[a-z]/g, "");

/** `words` gives each mnemonic's value. A query gets the short form of the first that fits. */
export function wordSetting<Value>(
  kept: Slot<Value>,
  words: Record<string, NoInfer<Value>>,
): Command {
  const entries = Object.entries(words);
  return {
    query: (suffix) =>
      shortForm(entries.find(([, value]) => value === kept.get(suffix))?.[0] ?? ""),
    set(argument, suffix) {
      const word = entries.find(([mnemonic]) => headerPattern(mnemonic).test(argument));
      if (!word) throw illegal();
      kept.set(word[1], suffix);
    },
  };
}

/** A setting whose word is only remembered, in its short form. */
export const remembered = (kept: Slot<string>, ...mnemonics: string[]): Command =>
  wordSetting(kept, Object.fromEntries(mnemonics.map((word) => [word, shortForm(word)])));

/** A command that is taken, and has no effect that we simulate. */
export const ignored: Command = { set: () => undefined };

/** A setting of which we simulate only one value. */
export const only = (...mnemonics: string[]): Command =>
  remembered({ get: () => shortForm(mnemonics[0] ?? ""), set: () => undefined }, ...mnemonics);

export const channelWords = (prefix: string): Record<string, number> =>
  Object.fromEntries([1, 2, 3, 4].map((n) => [`${prefix}${n}`, n]));
