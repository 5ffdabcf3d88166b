import { BrokerError } from "../../protocols/errors.js";
import type { Selection } from "../../protocols/model/signals.js";
import { channelOf } from "./channels.js";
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
  return channel === undefined ? part : { ...part, channels: [channelOf(part, String(channel))] };
}

function samplesBetween(waveform: Waveform, fromS?: number, toS?: number): Waveform | undefined {
  // A bound that is a sample's time must take that sample, however either was rounded.
  const slackS = waveform.sampleIntervalS * 1e-4;
  const from = fromS === undefined ? 0 : countBefore(waveform, fromS - slackS);
  const to = toS === undefined ? waveform.sampleCount : countBefore(waveform, toS + slackS);
  return from < to ? slice(waveform, from, to) : undefined;
}

export function firstChannel({ channels: [first] }: Waveform): Channel {
  if (!first) throw new Error("A waveform has at least one channel.");
  return first;
}
