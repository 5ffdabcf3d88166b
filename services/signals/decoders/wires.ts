// Finds the channels of a bus, and makes each a wire of two levels.
import { BrokerError } from "../../../protocols/errors.js";
import { between, quantiles, stateLevels, statistics, type Levels } from "../analyses/levels.js";
import { crossing, scanTransitions } from "../analyses/transitions.js";
import { BitsBuilder, type Bits } from "../bits.js";
import { channelOf } from "../channels.js";
import { tidy } from "../numbers.js";
import {
  isLogic,
  isStill,
  timeAt,
  type AnalogChannel,
  type Channel,
  type Waveform,
} from "../waveform.js";
import type { Decoder } from "./decoder.js";
import type { Wire } from "./line.js";

/** By the option that names the channel, such as `sda`. */
type ByLine<T> = Record<string, T>;
type Thresholds = number | Partial<ByLine<number>>;
type Lines = Pick<Decoder<never, string>, "lines" | "optionalLines">;

export function findChannels(
  waveform: Waveform,
  { lines, optionalLines }: Lines,
  options: ByLine<unknown>,
): ByLine<Channel> {
  const usualNames = Object.entries({ ...lines, ...optionalLines });
  const found: ByLine<Channel> = {};
  for (const [line] of usualNames) {
    const channel = options[line] as string | number | undefined;
    if (channel !== undefined) found[line] = channelOf(waveform, String(channel));
  }
  // A caller who names some lines may mean to leave the optional ones out.
  const isNamed = Object.keys(found).length > 0;
  const changing = waveform.channels.filter((channel) => !isStill(channel));
  for (const [line, usual] of usualNames) {
    const isNeeded = line in lines;
    if (found[line] || (isNamed && !isNeeded)) continue;
    const free = (isNeeded && changing.length > 0 ? changing : waveform.channels).filter(
      ({ name }) => !Object.values(found).some((taken) => taken.name === name),
    );
    const [only, another] =
      isNeeded && free.length === 1 ? free : free.filter(({ name }) => usual.test(name));
    if (only && !another) found[line] = only;
    else if (isNeeded) {
      throw new BrokerError("INVALID_ARGUMENT", `It is unclear which channel is ${line}.`, {
        remedy: `Give options.${line} as one of: ${waveform.channels.map(({ name }) => name).join(", ")}.`,
      });
    }
  }
  const ordered = usualNames.flatMap(([line]) =>
    found[line] ? [[line, found[line]] as const] : [],
  );
  const twice = ordered.find(([, { name }], at) =>
    ordered.slice(0, at).some(([, other]) => other.name === name),
  );
  if (!twice) return Object.fromEntries(ordered);
  throw new BrokerError("INVALID_ARGUMENT", `${twice[1].name} is given for two lines.`, {
    remedy: `Give another channel as options.${twice[0]}.`,
  });
}

/** `thresholdV` is what the analog channels were cut at: one number, if one suits them all. */
export function wiresOf(
  waveform: Waveform,
  channels: ByLine<Channel>,
  given: Thresholds | undefined,
): { wires: ByLine<Wire>; thresholdV: Thresholds | undefined } {
  const thresholds: ByLine<number> = {};
  const wires: ByLine<Wire> = {};
  let leader: Levels | undefined;
  for (const [line, channel] of Object.entries(channels)) {
    if (isLogic(channel)) {
      wires[line] = wireOf(waveform, channel.bits, (position) => position);
      continue;
    }
    const levels = levelsToUse(twoLevels(channel), leader);
    leader ??= levels;
    const level = (typeof given === "object" ? given[line] : given) ?? midway(levels, channel);
    thresholds[line] = level;
    wires[line] = cut(waveform, channel, level, levels);
  }
  const distinct = new Set(Object.values(thresholds));
  return { wires, thresholdV: distinct.size > 1 ? thresholds : [...distinct][0] };
}

const swingOf = ({ base, top }: Levels): number => top - base;

/** Undefined for a line that only has noise. */
function twoLevels({ samples }: AnalogChannel): Levels | undefined {
  const whole = statistics(samples);
  const [min = NaN, max = NaN] = quantiles(samples, [0.001, 0.999]);
  // The usual range leaves out stray spikes, but also all the traffic of a line that is seldom busy.
  for (const range of [{ min, max }, whole]) {
    if (!(range.max > range.min)) continue;
    const levels = stateLevels(samples, range);
    if (swingOf(levels) > Math.max((range.max - range.min) / 3, (whole.max - whole.min) / 12))
      return levels;
  }
  return undefined;
}

/** A line that rests has no levels of its own, so a bus's first line leads unless another plainly differs. */
function levelsToUse(own: Levels | undefined, leader: Levels | undefined): Levels | undefined {
  if (!own || !leader) return own ?? leader;
  const share = (between(leader, 0.5) - own.base) / swingOf(own);
  return swingOf(own) > swingOf(leader) / 4 && Math.abs(share - 0.5) > 0.15 ? own : leader;
}

function midway(levels: Levels | undefined, { name }: Channel): number {
  if (levels) return tidy(between(levels, 0.5), 4);
  throw new BrokerError("INVALID_ARGUMENT", `${name} does not move between two levels.`, {
    remedy: "Check that it is the bus's channel, or give options.thresholdV.",
  });
}

function cut(waveform: Waveform, channel: AnalogChannel, level: number, levels?: Levels): Wire {
  const { samples } = channel;
  // An edge must pass through a band, so that noise makes none, and both levels must lie outside it.
  const halfBand = levels
    ? Math.max(0, 0.4 * Math.min(level - levels.base, levels.top - level))
    : 0;
  const [low, high] = [level - halfBand, level + halfBand];
  const builder = new BitsBuilder();
  const first = samples.find((value) => value <= low || value >= high) ?? high;
  builder.set(0, first >= high ? 1 : 0);
  scanTransitions(channel, low, high, (edge) => {
    const position = Math.ceil(crossing(channel, edge, level));
    builder.set(Math.min(edge.to, Math.max(edge.from + 1, position)), edge.rising ? 1 : 0);
  });
  return wireOf(waveform, builder.finish(samples.length), (position) => {
    const [before, after] = [samples[position - 1] as number, samples[position] as number];
    const back = (after - level) / (after - before);
    return position - (back >= 0 && back < 1 ? back : 0.5);
  });
}

/** `exact` places an edge between the sample at which it shows and the one before. */
function wireOf(waveform: Waveform, bits: Bits, exact: (position: number) => number): Wire {
  const last = bits.length - 1;
  // A list of changes that stops at a change does not say when the capture ended.
  const isOpen = waveform.held && last > 0 && bits.at(last) !== bits.at(last - 1);
  return {
    bits,
    edgeS: (position) => timeAt(waveform, exact(position)),
    startS: waveform.startTimeS,
    endS: isOpen ? Number.MAX_VALUE : timeAt(waveform, last),
    resolutionS: waveform.timesS ? 0 : waveform.sampleIntervalS,
  };
}
