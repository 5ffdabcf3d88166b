// Which channel of one capture is compared with which of the other.
import { BrokerError } from "../../../protocols/errors.js";
import type { Pair } from "../analyses/align.js";
import { isLogic, NO_UNIT, type Channel, type Waveform } from "../waveform.js";

const namesOf = (channels: Channel[]): string => channels.map(({ name }) => name).join(", ");
const keyOf = ({ name }: Channel): string => name.toLowerCase().replace(/\s/g, "");

/** Channels pair by name, or by place if no name is in both. `notes` say what was assumed. */
export function pairUp(a: Waveform, b: Waveform): { pairs: Pair[]; notes: string[] } {
  const left = new Set(b.channels);
  const named = a.channels.flatMap((own): Pair[] => {
    const other = [...left].find((each) => keyOf(each) === keyOf(own));
    return other && left.delete(other) ? [[own, other]] : [];
  });
  if (named.length === 0 && a.channels.length !== b.channels.length) {
    throw new BrokerError(
      "INVALID_ARGUMENT",
      `No channel is in both: a has ${namesOf(a.channels)}, and b has ${namesOf(b.channels)}.`,
      { remedy: "Give channel for a, and channelB for b." },
    );
  }
  const pairs =
    named.length > 0 ? named : a.channels.map((own, at): Pair => [own, b.channels[at] as Channel]);
  pairs.forEach(checkAlike);
  const paired = pairs.flat();
  const notes = Object.entries({ a, b }).flatMap(([side, { channels }]) => {
    const alone = channels.filter((each) => !paired.includes(each));
    return alone.length > 0
      ? [`Not compared, since only ${side} has them: ${namesOf(alone)}.`]
      : [];
  });
  if (named.length === 0 && pairs.length > 1)
    notes.push("The channels have different names, so they were paired in order.");
  return { pairs, notes };
}

function checkAlike([a, b]: Pair): void {
  const isUnsettled = a.unit === NO_UNIT || b.unit === NO_UNIT;
  if (isLogic(a) === isLogic(b) && (a.unit === b.unit || isUnsettled)) return;
  const kindOf = (channel: Channel): string =>
    isLogic(channel) ? "a logic channel" : channel.unit ? `in ${channel.unit}` : "analog";
  throw new BrokerError(
    "INVALID_ARGUMENT",
    `${a.name} of a is ${kindOf(a)}, but ${b.name} of b is ${kindOf(b)}.`,
    { remedy: "Give channel and channelB as two channels of one kind and unit." },
  );
}
