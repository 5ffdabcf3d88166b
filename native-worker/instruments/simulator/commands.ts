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

export interface SimulatorDialect extends Traits {
  identity(model: string): string;
  /** The first is the default. */
  models: string[];
  port: number;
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

export const numberSetting = (
  get: (suffix: number) => number,
  set: (value: number, suffix: number) => unknown,
  format: (value: number) => string = scientific,
): Command => ({
  query: (suffix) => format(get(suffix)),
  set: (argument, suffix) => set(numberIn(argument), suffix),
});

/** `words` has each value's mnemonic; a query is answered with the short form. */
export function wordSetting<Value extends string | number | boolean>(
  words: [mnemonic: string, value: Value][],
  get: (suffix: number) => Value,
  set: (value: Value, suffix: number) => unknown,
): Command {
  return {
    query: (suffix) =>
      words.find(([, value]) => value === get(suffix))?.[0].replace(/[a-z]/g, "") ?? "",
    set(argument, suffix) {
      const word = words.find(([mnemonic]) => headerPattern(mnemonic).test(argument));
      if (!word) throw illegal();
      set(word[1], suffix);
    },
  };
}

/** A word that is only remembered, in `memory`, where it is kept in its short form. */
export function remembered<Key extends string>(
  memory: Record<Key, string>,
  key: Key,
  ...mnemonics: string[]
): Command {
  const words = mnemonics.map((mnemonic): [string, string] => [
    mnemonic,
    mnemonic.replace(/[a-z]/g, ""),
  ]);
  return wordSetting(
    words,
    () => memory[key],
    (word) => (memory[key] = word),
  );
}

/** A setting of which we simulate only one value. */
export const only = (...mnemonics: string[]): Command =>
  wordSetting(
    mnemonics.map((mnemonic) => [mnemonic, true]),
    () => true,
    () => undefined,
  );

export const channelWords = (prefix: string): [string, number][] =>
  [1, 2, 3, 4].map((n) => [`${prefix}${n}`, n]);
