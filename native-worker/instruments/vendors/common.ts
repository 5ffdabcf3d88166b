// The pieces that drivers are made of.
import type { AcquisitionState } from "../../../protocols/model/instruments.js";
import { parseNumber, wordOf, type ScpiClient } from "../scpi/client.js";
import { shown, wrongReply } from "../scpi/replies.js";
import type { Setting } from "./driver.js";

/** A `sign` of -1 is for an offset that raises the trace, where ours names mid-screen. */
export const numeric = (header: string, sign = 1): Setting<number> => ({
  read: async (scpi) => sign * (await scpi.number(`${header}?`)) + 0,
  write: (value) => [`${header} ${sign * value}`],
});

/** Each value's word is in its short form; replies may spell it out. */
export function choice<Value extends string>(
  header: string,
  words: Partial<Record<Value, string>>,
): Setting<Value> {
  return {
    async read(scpi) {
      const reply = wordOf(await scpi.query(`${header}?`));
      return (Object.keys(words) as Value[]).find((value) => reply.startsWith(words[value] ?? ""));
    },
    write: (value) => (words[value] === undefined ? undefined : [`${header} ${words[value]}`]),
  };
}

export const toggle = (header: string): Setting<boolean> => ({
  async read(scpi) {
    const reply = await scpi.query(`${header}?`);
    if (!/^(ON|OFF|1|0)$/.test(wordOf(reply)))
      throw wrongReply(`answered ${header}? with ${shown(reply)}`);
    return /^(ON|1)$/.test(wordOf(reply));
  },
  write: (on) => [`${header} ${on ? "ON" : "OFF"}`],
});

export const source = (header: string, prefix: string): Setting<number> => ({
  read: async (scpi) => channelIn(wordOf(await scpi.query(`${header}?`))),
  write: (channel) => [`${header} ${prefix}${channel}`],
});

export const channelIn = (word: string): number | undefined =>
  Number(/^(?:C|CH|CHAN|CHANNEL)([1-8])$/.exec(word)?.[1]) || undefined;

/** A depth may read as AUTO. */
export const depth = (
  header: string,
  format: (samples: number) => string = String,
): Setting<number> => ({
  read: async (scpi) => Math.round(parseNumber(await scpi.query(`${header}?`)) ?? 0) || undefined,
  write: (samples) => [`${header} ${format(samples)}`],
});

/** The setting, with a command that must come before each change. */
export const after = <Value>(command: string, setting: Setting<Value>): Setting<Value> => ({
  ...setting,
  write(value) {
    const commands = setting.write(value);
    return commands && [command, ...commands];
  },
});

export const stateBy =
  (query: string, patterns: Record<AcquisitionState, RegExp>) =>
  async (scpi: ScpiClient): Promise<AcquisitionState> => {
    const reply = await scpi.query(query);
    const state = (Object.keys(patterns) as AcquisitionState[]).find((name) =>
      patterns[name].test(wordOf(reply)),
    );
    if (!state) throw wrongReply(`answered ${query} with ${shown(reply)}`);
    return state;
  };

const unitWords: Record<string, string> = { VOLT: "V", AMP: "A", WATT: "W", UNKN: "" };

/** A unit comes as a word, as a symbol after an echoed header, or as a symbol in quotes. */
export function unitIn(reply: string): string {
  const unit = /"(.*)"/.exec(reply)?.[1] ?? wordOf(reply);
  return Object.entries(unitWords).find(([word]) => unit.startsWith(word))?.[1] ?? unit;
}

const MAX_ERRORS = 40;

export async function errorQueue(scpi: ScpiClient): Promise<string[]> {
  const errors: string[] = [];
  while (errors.length < MAX_ERRORS) {
    const reply = await scpi.query(":SYST:ERR?");
    if (/^[-+]?0,/.test(reply)) break;
    if (!/^[-+]?\d+,/.test(reply)) throw wrongReply(`answered :SYST:ERR? with ${shown(reply)}`);
    errors.push(reply);
  }
  return errors;
}

/** Reads IEEE 488.2's event register, for instruments that keep no queue. Reading clears it. */
export async function errorBits(scpi: ScpiClient): Promise<string[]> {
  const register = await scpi.number("*ESR?");
  const bits = { "query error": 4, "device error": 8, "execution error": 16, "command error": 32 };
  return Object.entries(bits).flatMap(([name, bit]) => (register & bit ? [name] : []));
}

const preambleFields = [
  "format",
  "type",
  "points",
  "count",
  "xIncrement",
  "xOrigin",
  "xReference",
  "yIncrement",
  "yOrigin",
  "yReference",
] as const;
type Preamble = Record<(typeof preambleFields)[number], number>;

/** The ten numbers that Rigol and Keysight both send, though they mean different things by some. */
export function parsePreamble(reply: string): Preamble {
  const values = reply.split(",").map(parseNumber);
  if (values.length !== preambleFields.length || values.includes(undefined)) {
    throw wrongReply(`sent the preamble ${shown(reply)}`);
  }
  return Object.fromEntries(preambleFields.map((name, at) => [name, values[at]])) as Preamble;
}

/** A block that must have `length` bytes, or with `mayBeShorter` any part of them but none. */
export async function* dataBlock(
  scpi: ScpiClient,
  query: string,
  length: number,
  { lineEnds = 1, mayBeShorter = false } = {},
): AsyncGenerator<Buffer> {
  const announced = await scpi.ask(query).blockLength();
  if (announced === 0) throw wrongReply(`answered ${query} with an empty block`);
  if (announced > length || (announced < length && !mayBeShorter)) {
    throw wrongReply(`answered ${query} with a block of ${announced} bytes, not ${length}`);
  }
  yield* scpi.replies.blockBytes(announced, lineEnds);
}
