import { isLogic, timeAt, type Channel, type LogicChannel, type TimeAxis } from "../waveform.js";

export interface Transition {
  rising: boolean;
  /** The last sample on the side that the signal left. */
  from: number;
  /** The first sample on the side that the signal reached. */
  to: number;
}

/** The times of edges, which rise and fall in turn. */
export interface EdgeTimes {
  timesS: number[];
  firstRises: boolean;
  /** The time between samples, if they are evenly spaced, and otherwise 0. */
  resolutionS: number;
}

/** Noise may have millions of edges, and timing more of them would not change a mean. */
export const MAX_EDGES = 200_000;

export function firstTransitions(channel: Channel, low: number, high: number): Transition[] {
  const found: Transition[] = [];
  scanTransitions(channel, low, high, (edge) => found.push(edge), MAX_EDGES);
  return found;
}

/** When the first transitions pass the middle of their band. */
export function edgeTimes(axis: TimeAxis, channel: Channel, low: number, high: number): EdgeTimes {
  const found = firstTransitions(channel, low, high);
  const timesS = found.map((edge) => timeAt(axis, crossing(channel, edge, (low + high) / 2)));
  return {
    timesS,
    firstRises: found[0]?.rising ?? true,
    resolutionS: axis.timesS ? 0 : axis.sampleIntervalS,
  };
}

/** Visits each passage from below `low` to above `high`, or back. Noise between them is no edge. */
export function scanTransitions(
  channel: Channel,
  low: number,
  high: number,
  visit: (transition: Transition) => void,
  most = Infinity,
): void {
  if (isLogic(channel)) {
    if (low >= 0 && high > 0 && high <= 1) scanLogic(channel, visit, most);
    return;
  }
  const { samples } = channel;
  const isLow = (value = NaN): boolean => value <= low && value < high;
  let to = samples.findIndex((value) => value >= high || value <= low);
  for (let rising = isLow(samples[to]); to >= 0 && most-- > 0; rising = !rising) {
    to = rising ? nextAbove(samples, to, high) : nextBelow(samples, to, low, high);
    if (to < 0) return;
    let from = to - 1;
    while (rising ? !isLow(samples[from]) : !((samples[from] as number) >= high)) from--;
    visit({ rising, from, to });
  }
}

function scanLogic({ bits }: LogicChannel, visit: (edge: Transition) => void, most: number): void {
  for (let to = bits.nextChange(0); to < bits.length && most-- > 0; to = bits.nextChange(to))
    visit({ rising: bits.at(to) === 1, from: to - 1, to });
}

function nextAbove(samples: Float64Array, from: number, high: number): number {
  for (let at = from; at < samples.length; at++) if ((samples[at] as number) >= high) return at;
  return -1;
}

/** With no hysteresis the two levels are one, and a sample that is on it counts as above. */
function nextBelow(samples: Float64Array, from: number, low: number, high: number): number {
  for (let at = from; at < samples.length; at++) {
    if ((samples[at] as number) <= low && (samples[at] as number) < high) return at;
  }
  return -1;
}

/** Where, between samples, a transition passes `level`: midway, if noise takes it past twice. */
export function crossing(
  channel: Channel,
  { rising, from, to }: Transition,
  level: number,
): number {
  if (isLogic(channel)) return to;
  const { samples } = channel;
  const sign = rising ? 1 : -1;
  const beyond = (at: number): number => sign * ((samples[at] as number) - level);
  let first = from + 1;
  while (first < to && !(beyond(first) >= 0)) first++;
  let last = to - 1;
  while (last > from && !(beyond(last) <= 0)) last--;
  const after = (at: number): number => {
    const fraction = beyond(at) / (beyond(at) - beyond(at + 1));
    return at + (Number.isFinite(fraction) ? fraction : 0.5);
  };
  return (after(first - 1) + after(last)) / 2;
}
