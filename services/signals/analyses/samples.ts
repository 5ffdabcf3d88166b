import { BrokerError } from "../../../protocols/errors.js";
import type { Args, Result } from "../../../protocols/operations/index.js";
import { tidyTimeAt, valueAt, type Waveform } from "../waveform.js";
import { bucketBounds, extremesOf } from "./envelope.js";

type Query = Pick<Args<"data_read">, "buckets" | "positions" | "cursor" | "limit">;
type Page = Pick<Result<"data_read">, "timesS" | "channels" | "nextCursor" | "hasMore">;

/** As JSON, this many numbers stay well inside one reply. */
const MAX_NUMBERS = 36_000;

const orNull = (value: number): number | null => (Number.isFinite(value) ? value : null);

export function readSamples(waveform: Waveform, query: Query): Page {
  const { buckets, positions, cursor, limit } = query;
  if (positions && buckets !== undefined) {
    throw new BrokerError("INVALID_ARGUMENT", "data_read: both positions and buckets were given.", {
      remedy: "Give one of them.",
    });
  }
  if (positions) return atPositions(waveform, positions);
  return buckets === undefined ? page(waveform, cursor, limit) : decimated(waveform, buckets);
}

function page(waveform: Waveform, cursor: number, limit: number): Page {
  const rows = Math.min(limit, Math.ceil(MAX_NUMBERS / (waveform.channels.length + 1)));
  const end = Math.max(cursor, Math.min(waveform.sampleCount, cursor + rows));
  const positions = Array.from({ length: end - cursor }, (_, at) => cursor + at);
  return {
    ...atPositions(waveform, positions),
    nextCursor: end,
    hasMore: end < waveform.sampleCount,
  };
}

/** A position may lie between samples, or outside them, where time goes on at the mean spacing. */
function atPositions(waveform: Waveform, positions: number[]): Page {
  const { sampleCount, sampleIntervalS } = waveform;
  return {
    timesS: positions.map((position) => {
      const inside = Math.max(0, Math.min(position, sampleCount - 1));
      return tidyTimeAt(waveform, inside) + (position - inside) * sampleIntervalS;
    }),
    channels: waveform.channels.map((channel) => ({
      name: channel.name,
      unit: channel.unit,
      values: positions.map((position) => orNull(valueAt(channel, Math.round(position)))),
    })),
    nextCursor: sampleCount,
    hasMore: false,
  };
}

function decimated(waveform: Waveform, buckets: number): Page {
  const most = Math.ceil(MAX_NUMBERS / (2 * waveform.channels.length + 1));
  const bounds = [...new Set(bucketBounds(waveform, Math.min(buckets, most)))];
  const starts = bounds.slice(0, -1);
  return {
    timesS: starts.map((from) => tidyTimeAt(waveform, from)),
    channels: waveform.channels.map((channel) => {
      const pairs = starts.map((from, at) => extremesOf(channel, from, bounds[at + 1] ?? from));
      return {
        name: channel.name,
        unit: channel.unit,
        min: pairs.map(([min]) => orNull(min)),
        max: pairs.map(([, max]) => orNull(max)),
      };
    }),
    nextCursor: waveform.sampleCount,
    hasMore: false,
  };
}
