// A signal's edges propose a period, and its shape must confirm it: the signal, moved by that
// period, has to match itself. Either method alone finds periods that are not there.
import { formatSi } from "../format.js";
import { isLogic, type Channel, type Waveform } from "../waveform.js";
import { cyclesOf, dutyOf, pulsesInPattern, type Cycles } from "./cycles.js";
import { between, quantiles, statistics, type Levels } from "./levels.js";
import { cellMeans, centred, durationOf, varianceOf, type Cells } from "./means.js";
import { edgeTimes, MAX_EDGES, type EdgeTimes } from "./transitions.js";

/** `mismatch` is 0 where the signal repeats exactly, and about 1 where the period means nothing. */
export type Period = Cycles & { mismatch: number };

const CLOSE_MISMATCH = 0.25;
const MAX_MISMATCH = 0.6;
/** A cycle with less of the signal's power is ripple. A clock that is mostly idle has a half. */
const MIN_POWER_SHARE = 0.4;
const CELLS_IN_PERIOD = 32;
const MAX_PERIODS = 256;

export interface Outline {
  levels: Levels;
  /** The signal stays at its top, as pulses do and tones do not. */
  isSquare: boolean;
  /** The edges between `levels`. */
  edges: EdgeTimes;
}

/** The period, or why there is none. */
export function periodOf(waveform: Waveform, channel: Channel, outline: Outline): Period | string {
  let best: Period | undefined;
  let reason: string | undefined;
  for (const cycles of proposals(waveform, channel, outline)) {
    const found = typeof cycles === "string" ? cycles : confirm(waveform, channel, outline, cycles);
    if (typeof found === "string") reason ??= found;
    else if (!best || isBetter(found, best)) best = found;
    if (best && isSure(best, outline, durationOf(waveform))) break;
  }
  return best ?? reason ?? "not periodic";
}

function isSure(period: Period, { isSquare }: Outline, durationS: number): boolean {
  const { mismatch, scatter, breaks, count, periodS } = period;
  if (count <= 2) return false;
  // Pulses that keep time have that period, however their widths vary.
  if (isSquare) return mismatch <= CLOSE_MISMATCH || scatter < 0.01;
  const isThroughout = count * periodS > durationS / 2 || count > MAX_EDGES / 4;
  return mismatch <= CLOSE_MISMATCH && breaks === 0 && isThroughout;
}

function isBetter(found: Period, best: Period): boolean {
  const ratio = found.periodS / best.periodS;
  // A signal that repeats closely at one period also does so at each multiple of it.
  if (ratio < 0.8 && found.breaks === 0 && found.mismatch <= CLOSE_MISMATCH / 2) return true;
  if (Math.abs(ratio - 1) > 0.2)
    return best.mismatch > CLOSE_MISMATCH && found.mismatch < best.mismatch / 2;
  if (best.mismatch > CLOSE_MISMATCH / 2 && found.mismatch < best.mismatch / 2) return true;
  return found.breaks === best.breaks ? found.count > best.count + 1 : found.breaks < best.breaks;
}

function* proposals(
  waveform: Waveform,
  channel: Channel,
  { levels, isSquare, edges }: Outline,
): Generator<Cycles | string> {
  const plain = cyclesOf(edges, 1);
  if (isLogic(channel)) return yield* withPattern(edges, plain);
  // Ringing may pass the middle any number of times, but it falls short of one level or both.
  const across = (low: number, high: number): Cycles | string => {
    const outer = edgeTimes(waveform, channel, between(levels, low), between(levels, high));
    const cycles = cyclesOf(outer, 1);
    return typeof cycles === "string" ? cycles : { ...cycles, dutyPercent: dutyOf(edges, cycles) };
  };
  // Ringing that lasts would pass for bursts of a clock, which do reach both levels.
  const mayRing = isSquare && typeof plain !== "string" && plain.breaks > 1;
  const full = mayRing ? across(0.1, 0.9) : undefined;
  if (mayRing && typeof full === "object" && full.count < plain.count / 2) yield full;
  yield* withPattern(edges, plain);
  // A tone that fades or swells keeps crossing its middle when it no longer reaches the levels.
  const [middle = NaN] = quantiles(channel.samples, [0.5]);
  const band = 0.04 * (levels.top - levels.base);
  if (middle > between(levels, 0.25) && middle < between(levels, 0.75))
    yield* withPattern(edgeTimes(waveform, channel, middle - band, middle + band));
  yield full ?? across(0.1, 0.9);
  yield across(0.08, 0.25);
  yield across(0.75, 0.92);
}

function* withPattern(edges: EdgeTimes, plain = cyclesOf(edges, 1)): Generator<Cycles | string> {
  yield plain;
  const pulses = pulsesInPattern(edges) ?? 1;
  if (pulses > 1) yield cyclesOf(edges, pulses);
}

/** Cells that part each period in `perPeriod`: all of a short record, or some cycles of a long one. */
export function cellsOver(waveform: Waveform, cycles: Cycles, perPeriod: number): Cells {
  const { periodS } = cycles;
  const spanS = Math.min(durationOf(waveform), MAX_PERIODS * periodS);
  const latestS = waveform.startTimeS + durationOf(waveform) - spanS;
  const fromS = Math.max(waveform.startTimeS, Math.min(cycles.fromS - periodS, latestS));
  const cellS = periodS / perPeriod;
  return { fromS, cellS, count: Math.floor(spanS / cellS + 1e-6) };
}

function confirm(
  waveform: Waveform,
  channel: Channel,
  { levels, isSquare }: Outline,
  cycles: Cycles,
): Period | string {
  const { periodS, count } = cycles;
  const samples = waveform.timesS ? Infinity : periodS / waveform.sampleIntervalS;
  const perPeriod = Math.max(4, Math.min(CELLS_IN_PERIOD, Math.floor(samples)));
  // One wild sample must not outweigh all the rest.
  const [least, most] = [between(levels, -1), between(levels, 2)];
  const cells = cellsOver(waveform, cycles, perPeriod);
  const means = cellMeans(waveform, channel, cells).map((mean) =>
    Math.min(most, Math.max(least, mean)),
  );
  const values = centred(means);
  const differences = new Float64Array(perPeriod).map((_, lag) => difference(values, lag + 1));
  // The mean over all lags of a period is the power of what changes within one.
  const power = statistics(differences).mean;
  // A sharp edge is known only to a sample, so a fast clock never matches itself exactly.
  const excused = isSquare && count > 8 ? 1.2 / samples : 0;
  const mismatch = (differences.at(-1) as number) / power - excused;

  const edgesSay = `its edges suggest ${formatSi(1 / periodS, "Hz", 3)}`;
  if (!(mismatch <= (count > 2 ? MAX_MISMATCH : CLOSE_MISMATCH)))
    return `not periodic: ${edgesSay}, but the signal does not repeat at that rate`;
  // So many whole pulses are a clock, even one that is held high at one time and low at another.
  if (isSquare && count > 32) return { ...cycles, mismatch };
  const total = Math.max(varianceOf(means), slowPower(waveform, channel, cycles, cells));
  if (power < MIN_POWER_SHARE * total)
    return `not periodic: ${edgesSay}, but that is ripple on a larger, slower change`;
  if (!isSquare && isBeat(values, perPeriod, power))
    return `not one frequency: ${edgesSay}, but that is two tones beating`;
  return { ...cycles, mismatch };
}

/** Half the mean square of the change over `lag` cells; NaN if there are not so many. */
function difference(values: Float64Array, lag: number): number {
  let sum = 0;
  for (let at = lag; at < values.length; at++)
    sum += ((values[at] as number) - (values[at - lag] as number)) ** 2;
  return lag < values.length ? sum / (values.length - lag) / 2 : NaN;
}

/** Two tones look like one between them, which turns upside down each time that they cancel. */
function isBeat(values: Float64Array, perPeriod: number, power: number): boolean {
  const powers = Array.from({ length: Math.floor(values.length / perPeriod) }, (_, period) =>
    varianceOf(values.subarray(period * perPeriod, (period + 1) * perPeriod)),
  );
  // Bursts may turn over too, but they stay in the silence that beating tones only pass through.
  const most = Math.max(...powers);
  const below = (share: number): number => powers.filter((own) => own < share * most).length;
  if (below(0.2) === 0 || below(0.01) > 0.15 * powers.length) return false;
  for (let periods = 2; periods < 0.7 * powers.length; periods = Math.ceil(1.1 * periods))
    if (difference(values, periods * perPeriod) > 1.5 * power) return true;
  return false;
}

/** The power of a change, such as a step, that the cells miss since the cycles are in a small part. */
function slowPower(waveform: Waveform, channel: Channel, cycles: Cycles, cells: Cells): number {
  const durationS = durationOf(waveform);
  const seenS = Math.max(cycles.count * cycles.periodS, cells.count * cells.cellS);
  if (seenS > 0.9 * durationS || cycles.count > MAX_EDGES / 4) return 0;
  const whole = { fromS: waveform.startTimeS, cellS: durationS / 64, count: 64 };
  return (varianceOf(cellMeans(waveform, channel, whole)) * durationS) / seenS;
}
