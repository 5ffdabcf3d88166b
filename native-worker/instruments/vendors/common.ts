// The pieces that drivers are made of.
import { BrokerError } from "../../../protocols/errors.js";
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

/** A switch whose two positions have these words. */
export const twoWay = (header: string, on: string, off: string): Setting<boolean> => ({
  async read(scpi) {
    const position = await choice(header, { on, off }).read(scpi);
    return position && position === "on";
  },
  write: (isOn) => [`${header} ${isOn ? on : off}`],
});

export const polarity = (header: string): Setting<"rising" | "falling"> =>
  choice(header, { rising: "POS", falling: "NEG" });

/** A setting that holds only while `header` is set to `word`. */
const under = (header: string, word: string, setting: Setting<number>): Setting<number> => ({
  ...after(`${header} ${word}`, setting),
  read: async (scpi) => (await choice(header, { word }).read(scpi)) && setting.read(scpi),
});

type WidthLimit = [conditionWord: string, widthHeader: string];

export const widthLimits = (
  conditionHeader: string,
  narrower: WidthLimit,
  wider: WidthLimit,
): Record<"narrowerThanS" | "widerThanS", Setting<number>> => ({
  narrowerThanS: under(conditionHeader, narrower[0], numeric(narrower[1])),
  widerThanS: under(conditionHeader, wider[0], numeric(wider[1])),
});

/** A count of 1 is plain sampling. Any other kind of acquisition, such as peak detect, has no count. */
export const averaging = (
  header: string,
  off: string,
  on: string,
  count: Setting<number>,
): Setting<number> => ({
  async read(scpi) {
    const kind = await choice(header, { off, on }).read(scpi);
    return kind && (kind === "off" ? 1 : count.read(scpi));
  },
  write: (value, scpi) =>
    value === 1 ? [`${header} ${off}`] : after(`${header} ${on}`, count).write(value, scpi),
});

export const inPairs = (): BrokerError =>
  new BrokerError(
    "INSTRUMENT_ERROR",
    "The instrument is in peak detect, which gives pairs and not samples.",
    {
      remedy: "Set averages to 1 with device_configure, and capture again.",
    },
  );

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
  read: async (scpi) => Math.round((await scpi.numberIfAny(`${header}?`)) ?? 0) || undefined,
  write: (samples) => [`${header} ${format(samples)}`],
});

/** The setting, with a command that must come before each change. */
export const after = <Value>(command: string, setting: Setting<Value>): Setting<Value> => ({
  ...setting,
  async write(value, scpi) {
    const commands = await setting.write(value, scpi);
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
  { lineEnds = 1, mayBeShorter = false, bytesPerCount = 1 } = {},
): AsyncGenerator<Buffer> {
  const announced = bytesPerCount * (await scpi.ask(query).blockLength());
  if (announced === 0) throw wrongReply(`answered ${query} with an empty block`);
  if (announced > length || (announced < length && !mayBeShorter)) {
    throw wrongReply(`answered ${query} with a block of ${announced} bytes, not ${length}`);
  }
  yield* scpi.replies.blockBytes(announced, lineEnds);
}
