// Delay, phase and gain of one channel against another of the same waveform.
import { formatSi } from "../format.js";
import { tidy } from "../numbers.js";
import type { Channel, Waveform } from "../waveform.js";
import { correlate, edgeDelay } from "./align.js";
import { cellMeans, centred, varianceOf, type Cells } from "./means.js";
import { cellsOver, type Period } from "./period.js";
import type { Shape } from "./shape.js";

export interface Signal {
  channel: Channel;
  shape: Shape | string;
}
type Shaped = Signal & { shape: Shape };

/** Each is a figure, or why there is none. */
export type Relation = Record<"delayS" | "phaseDeg" | "gain" | "gainDb", number | string>;

const CELLS_IN_PERIOD = 64;
const MIN_LIKENESS = 0.7;

const none = (why: string): Relation => ({ delayS: why, phaseDeg: why, gain: why, gainDb: why });
const gains = (gain: number): Pick<Relation, "gain" | "gainDb"> => ({
  gain: tidy(gain, 5),
  gainDb: Number((20 * Math.log10(gain)).toFixed(3)) + 0,
});

export function relate(waveform: Waveform, signal: Signal, reference: Signal): Relation {
  if (typeof reference.shape === "string") return none(`in the reference, ${reference.shape}`);
  if (typeof signal.shape === "string") return none(signal.shape);
  const own = { ...signal, shape: signal.shape };
  const other = { ...reference, shape: reference.shape };
  const { period } = other.shape;
  // A clock that comes in bursts has no one phase, and the bursts tell its delay beyond a cycle.
  return typeof period === "string" || period.breaks > 0
    ? byLikeness(waveform, own, other)
    : byFundamental(waveform, own, other, period);
}

function byFundamental(
  waveform: Waveform,
  signal: Shaped,
  reference: Shaped,
  period: Period,
): Relation {
  const { periodS } = period;
  const ownS = typeof signal.shape.period === "string" ? undefined : signal.shape.period.periodS;
  const cells = cellsOver(waveform, period, CELLS_IN_PERIOD);
  cells.count -= cells.count % CELLS_IN_PERIOD;
  const own = fundamental(waveform, signal.channel, cells);
  const other = fundamental(waveform, reference.channel, cells);
  if (Math.abs((ownS ?? periodS) / periodS - 1) > 0.02 || !(own.share > other.share / 10))
    return none(`the signal does not follow the reference's ${formatSi(1 / periodS, "Hz")}`);

  const turns = own.turns - other.turns;
  const phaseDeg = Number((360 * (turns - Math.round(turns))).toFixed(3)) + 0;
  const phaseDelayS = (-phaseDeg / 360) * periodS;
  // A tone's phase is surer than its edges, which noise moves. A pulse's delay is its edge's.
  const byEdgesS =
    ownS === undefined || other.share > 0.95
      ? undefined
      : edgeDelay(reference.shape.edges, signal.shape.edges, phaseDelayS, true);
  const delayS = tidy(byEdgesS ?? phaseDelayS, 6) + 0;
  return { delayS, phaseDeg, ...gains(own.amplitude / other.amplitude) };
}

/** The part of a signal that has the cells' period, and its `share` of the signal's power. */
function fundamental(
  waveform: Waveform,
  channel: Channel,
  cells: Cells,
): Record<"amplitude" | "turns" | "share", number> {
  const values = centred(cellMeans(waveform, channel, cells));
  let [real, imaginary] = [0, 0];
  values.forEach((value, at) => {
    real += value * Math.cos((2 * Math.PI * at) / CELLS_IN_PERIOD);
    imaginary -= value * Math.sin((2 * Math.PI * at) / CELLS_IN_PERIOD);
  });
  const amplitude = (2 * Math.hypot(real, imaginary)) / values.length;
  const turns = Math.atan2(imaginary, real) / (2 * Math.PI);
  return { amplitude, turns, share: amplitude ** 2 / 2 / varianceOf(values) };
}

function byLikeness(waveform: Waveform, signal: Shaped, reference: Shaped): Relation {
  const match = correlate(waveform, waveform, [[reference.channel, signal.channel]]);
  if (!match || match.likeness < MIN_LIKENESS)
    return none("the signal is not like the reference at any delay");
  const [own, other] = [signal.shape, reference.shape];
  const delayS = edgeDelay(other.edges, own.edges, match.offsetS, true) ?? match.offsetS;
  const swingOf = ({ levels }: Shape): number => levels.top - levels.base;
  const { period } = other;
  const turns = typeof period === "string" ? NaN : -delayS / period.periodS;
  return {
    delayS: tidy(delayS, 6),
    phaseDeg: Number.isNaN(turns)
      ? "the reference is not periodic"
      : tidy(360 * (turns - Math.round(turns)), 5),
    ...gains(swingOf(own) / swingOf(other)),
  };
}
