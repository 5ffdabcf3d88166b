import { BrokerError } from "../../protocols/errors.js";
import type { Selection } from "../../protocols/model/signals.js";
import { heldBetween } from "./held.js";
import { countBefore, slice, tidyTimeAt, type Channel, type Waveform } from "./waveform.js";

/** The chosen channel, or all, from `fromS` to `toS` inclusive. */
export function select(waveform: Waveform, { channel, fromS, toS }: Selection): Waveform {
  const part = (waveform.held ? heldBetween : samplesBetween)(waveform, fromS, toS);
  if (!part) {
    const [firstS, lastS] = [waveform.startTimeS, tidyTimeAt(waveform, waveform.sampleCount - 1)];
    throw new BrokerError("INVALID_ARGUMENT", "No sample lies between fromS and toS.", {
      remedy: `The waveform runs from ${firstS} s to ${lastS} s.`,
    });
  }
  return channel === undefined
    ? part
    : { ...part, channels: [channelNamed(part, String(channel))] };
}

function samplesBetween(waveform: Waveform, fromS?: number, toS?: number): Waveform | undefined {
  // A bound that is a sample's time must take that sample, however either was rounded.
  const slackS = waveform.sampleIntervalS * 1e-4;
  const from = fromS === undefined ? 0 : countBefore(waveform, fromS - slackS);
  const to = toS === undefined ? waveform.sampleCount : countBefore(waveform, toS + slackS);
  return from < to ? slice(waveform, from, to) : undefined;
}

/** Finds a channel by its name, by the number or letter that ends its name, or else by its place. */
function channelNamed({ channels }: Waveform, wanted: string): Channel {
  const key = wanted.trim().toLowerCase();
  const endOf = (name: string): string | undefined =>
    /\d+$|(?<= )\p{L}$/u.exec(name.toLowerCase())?.[0];
  const ending = channels.filter(
    ({ name }) => endOf(name) === key.replace(/^(c|ch|chan|channel) ?(?=\d)/, ""),
  );
  const numbered = channels.some(({ name }) => /\d$/.test(name));
  const found =
    channels.find(({ name }) => name.toLowerCase() === key) ??
    (ending.length === 1 ? ending[0] : undefined) ??
    (ending.length === 0 && numbered ? undefined : channels[Number(key) - 1]);
  if (found) return found;
  throw new BrokerError("INVALID_ARGUMENT", `There is no channel ${JSON.stringify(wanted)}.`, {
    remedy: `Give channel as one of: ${channels.map(({ name }) => name).join(", ")}.`,
  });
}

export function firstChannel({ channels: [first] }: Waveform): Channel {
  if (!first) throw new Error("A waveform has at least one channel.");
  return first;
}
