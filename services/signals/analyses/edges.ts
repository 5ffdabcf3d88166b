import { BrokerError } from "../../../protocols/errors.js";
import type { Args, Result } from "../../../protocols/operations/index.js";
import { tidy } from "../numbers.js";
import { isLogic, tidyTimeAt, timeAt, type Channel, type TimeAxis } from "../waveform.js";
import { extremesOf } from "./envelope.js";
import { stateLevels, statistics, type Levels } from "./levels.js";
import { crossing, scanTransitions, type Transition } from "./transitions.js";

type Query = Omit<Args<"data_edges">, "dataFile">;
type Edge = Result<"data_edges">["edges"][number];
type Thresholds = Levels & Record<"level" | "hysteresis", number>;

/** An edge, or the pulse that it starts. */
interface Found {
  edge: Transition;
  /** Where the edge is timed. */
  level: number;
  widthS?: number;
  peak?: number;
}
type Visit = (found: Found) => void;

/** `hysteresis` is the whole width of the band, around `level`, that an edge must pass through. */
export function findEdges(axis: TimeAxis, channel: Channel, query: Query): Result<"data_edges"> {
  const { name, unit } = channel;
  const { cursor, limit, slope, runts, narrowerThanS, widerThanS } = query;
  const limits = thresholds(channel, query);
  const { level, hysteresis } = limits;
  const edges: Edge[] = [];
  let total = 0;
  const visit: Visit = ({ edge, level, widthS, peak }) => {
    const own = edge.rising ? "rising" : "falling";
    if (own !== (slope ?? own) || (widthS !== undefined && !isWanted(widthS, query))) return;
    if (total++ < cursor || edges.length === limit) return;
    edges.push({
      timeS: tidyTimeAt(axis, crossing(channel, edge, level)),
      slope: own,
      ...(widthS !== undefined && { widthS: tidy(widthS, 7) }),
      ...(peak !== undefined && { peak }),
    });
  };
  const [low, high] = [level - hysteresis / 2, level + hysteresis / 2];
  if (runts) scanRunts(axis, channel, limits, visit);
  else if ((narrowerThanS ?? widerThanS) !== undefined)
    scanPulses(axis, channel, [low, level, high], visit);
  else scanTransitions(channel, low, high, (edge) => visit({ edge, level }));
  const nextCursor = cursor + edges.length;
  return { name, unit, level, hysteresis, total, edges, nextCursor, hasMore: nextCursor < total };
}

/** Two limits mean between them if a width can meet both, and otherwise outside them. */
function isWanted(widthS: number, { narrowerThanS, widerThanS }: Query): boolean {
  // A pulse that is as wide as the limit must not pass it by rounding.
  const isNarrow = widthS < (narrowerThanS ?? Infinity) * (1 - 1e-7);
  const isWide = widthS > (widerThanS ?? -Infinity) * (1 + 1e-7);
  return (widerThanS ?? 0) < (narrowerThanS ?? Infinity) ? isNarrow && isWide : isNarrow || isWide;
}

/** Visits each edge that has another after it, which is `end`. */
function scanPulses(
  axis: TimeAxis,
  channel: Channel,
  [low, level, high]: [number, number, number],
  visit: (found: Found, end: Transition) => void,
): void {
  let edge: Transition | undefined;
  let startS = NaN;
  scanTransitions(channel, low, high, (end) => {
    const endS = timeAt(axis, crossing(channel, end, level));
    if (edge) visit({ edge, level, widthS: endS - startS }, end);
    edge = end;
    startS = endS;
  });
}

/** A runt enters the band and goes back without passing through. */
function scanRunts(axis: TimeAxis, channel: Channel, limits: Thresholds, visit: Visit): void {
  if (isLogic(channel)) {
    throw new BrokerError("INVALID_ARGUMENT", "A logic channel cannot show a runt.", {
      remedy: "Use an analog channel, or look for narrow pulses with narrowerThanS.",
    });
  }
  const { base, top, level, hysteresis } = limits;
  const [low, high] = [level - hysteresis / 2, level + hysteresis / 2];
  const runts: Found[] = [];
  const scan = (rising: boolean, band: [number, number, number]): void =>
    scanPulses(axis, channel, band, (found, end) => {
      if (found.edge.rising !== rising) return;
      const [min, max] = extremesOf(channel, found.edge.to, end.to);
      if (rising ? max < high : min > low) runts.push({ ...found, peak: rising ? max : min });
    });
  // The signal must get halfway back to its level, or noise on a slow edge would be many runts.
  scan(true, [Math.min(low, (base + low) / 2), low, low]);
  scan(false, [high, high, Math.max(high, (top + high) / 2)]);
  runts.sort((a, b) => a.edge.to - b.edge.to).forEach(visit);
}

function thresholds(channel: Channel, query: Query): Thresholds {
  const fixed = (base: number, top: number): Thresholds => ({
    base,
    top,
    level: query.level ?? (base + top) / 2,
    hysteresis: query.hysteresis ?? 0,
  });
  if (isLogic(channel)) return fixed(0, 1);
  const stats = statistics(channel.samples);
  if (stats.count === 0) return fixed(0, 0);
  const { base, top } = stateLevels(channel.samples, stats);
  const level = query.level ?? tidy((base + top) / 2, 9);
  // A level near the top or bottom of the signal needs a band that the signal can still leave.
  const room = Math.max(0, Math.min(level - stats.min, stats.max - level));
  const usual = query.runts
    ? Math.min(0.6 * (top - base), 1.5 * room)
    : Math.min(0.2 * (top - base), room);
  return { base, top, level, hysteresis: query.hysteresis ?? tidy(usual, 3) };
}
