import { isLogic, type Channel, type Waveform } from "../waveform.js";
import {
  between,
  quantiles,
  restsAtTop,
  stateLevels,
  type Levels,
  type Statistics,
} from "./levels.js";
import { periodOf, type Outline, type Period } from "./period.js";
import { edgeTimes } from "./transitions.js";

/** What the figures of time rest on. */
export interface Shape extends Outline {
  max: number;
  /** False if the signal has no two levels, as a fading tone has not. `levels` are its extremes. */
  isDistinct: boolean;
  /** The period, or why there is none. */
  period: Period | string;
}

/** A channel's shape, or why it has none. */
export function shapeOf(waveform: Waveform, channel: Channel, stats: Statistics): Shape | string {
  const { count, min, max } = stats;
  if (count === 0) return "no valid samples";
  if (min === max) return "the signal is flat";
  const shapeAt = (levels: Levels, isDistinct = true): Shape => {
    const edges = edgeTimes(waveform, channel, between(levels, 0.3), between(levels, 0.7));
    const isSquare = isLogic(channel) || restsAtTop(channel.samples, levels);
    const outline = { levels, isSquare, edges };
    return { ...outline, max, isDistinct, period: periodOf(waveform, channel, outline) };
  };
  if (isLogic(channel)) return shapeAt({ base: 0, top: 1 });

  const levels = stateLevels(channel.samples, stats);
  const shape =
    levels.top - levels.base >= 0.2 * (max - min)
      ? shapeAt(levels)
      : shapeAt({ base: min, top: max }, false);
  if (isRepeated(shape) && shape.edges.timesS.length > 3) return shape;
  // A few wild samples would pass for the top level, and hide a periodic signal below them.
  for (const share of [0.001, 0.01]) {
    const [low = NaN, high = NaN] = quantiles(channel.samples, [share, 1 - share]);
    if (!(high > low && high - low < 0.75 * (max - min))) continue;
    const beneath = shapeAt(stateLevels(channel.samples, { min: low, max: high }));
    // What is left of a fading tone, or of a step with ripple, is a tone too, but never square.
    const mayBeTone = share === 0.001 && !isRepeated(shape);
    if (isRepeated(beneath) && (beneath.isSquare || mayBeTone)) return beneath;
  }
  return shape;
}

const isRepeated = ({ period }: Shape): boolean => typeof period !== "string" && period.count > 1;
