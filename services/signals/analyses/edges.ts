import type { Args, Result } from "../../../protocols/operations/index.js";
import { tidy } from "../numbers.js";
import { isLogic, tidyTimeAt, type Channel, type TimeAxis } from "../waveform.js";
import { stateLevels, statistics } from "./levels.js";
import { crossing, scanTransitions } from "./transitions.js";

type Query = Pick<Args<"data_edges">, "level" | "hysteresis" | "slope" | "cursor" | "limit">;

/** `hysteresis` is the whole width of the band, around `level`, that an edge must pass through. */
export function findEdges(axis: TimeAxis, channel: Channel, query: Query): Result<"data_edges"> {
  const { name, unit } = channel;
  const { level, hysteresis } = thresholds(channel, query);
  const edges: Result<"data_edges">["edges"] = [];
  let total = 0;
  scanTransitions(channel, level - hysteresis / 2, level + hysteresis / 2, (edge) => {
    const slope = edge.rising ? "rising" : "falling";
    if (slope !== (query.slope ?? slope) || total++ < query.cursor || edges.length === query.limit)
      return;
    edges.push({ timeS: tidyTimeAt(axis, crossing(channel, edge, level)), slope });
  });
  const nextCursor = query.cursor + edges.length;
  return { name, unit, level, hysteresis, total, edges, nextCursor, hasMore: nextCursor < total };
}

function thresholds(channel: Channel, query: Query): { level: number; hysteresis: number } {
  if (isLogic(channel)) return { level: query.level ?? 0.5, hysteresis: query.hysteresis ?? 0 };
  const { samples } = channel;
  const stats = statistics(samples);
  if (stats.count === 0) return { level: query.level ?? 0, hysteresis: query.hysteresis ?? 0 };
  const { base, top } = stateLevels(samples, stats);
  const level = query.level ?? tidy((base + top) / 2, 9);
  // A level near the top or bottom of the signal needs a band that the signal can still leave.
  const room = Math.max(0, Math.min(level - stats.min, stats.max - level));
  return { level, hysteresis: query.hysteresis ?? tidy(Math.min(0.2 * (top - base), room), 3) };
}
