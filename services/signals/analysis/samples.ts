import type { Args, Result } from "../../../protocols/operations/index.js";
import { tidyTimeAt, type Waveform } from "../waveform.js";
import { bucketBounds, extremes } from "./envelope.js";

type Page = Pick<Result<"data_read">, "timesS" | "channels" | "nextCursor" | "hasMore">;

/** As JSON, this many numbers stay well inside one reply. */
const MAX_NUMBERS = 36_000;

const orNull = (value: number): number | null => (Number.isFinite(value) ? value : null);

export function readSamples(
  waveform: Waveform,
  { buckets, cursor, limit }: Pick<Args<"data_read">, "buckets" | "cursor" | "limit">,
): Page {
  return buckets === undefined ? page(waveform, cursor, limit) : decimated(waveform, buckets);
}

function page(waveform: Waveform, cursor: number, limit: number): Page {
  const rows = Math.min(limit, Math.ceil(MAX_NUMBERS / (waveform.channels.length + 1)));
  const end = Math.max(cursor, Math.min(waveform.sampleCount, cursor + rows));
  return {
    timesS: Array.from({ length: end - cursor }, (_, at) => tidyTimeAt(waveform, cursor + at)),
    channels: waveform.channels.map(({ name, unit, samples }) => ({
      name,
      unit,
      values: Array.from(samples.subarray(cursor, end), orNull),
    })),
    nextCursor: end,
    hasMore: end < waveform.sampleCount,
  };
}

function decimated(waveform: Waveform, buckets: number): Page {
  const most = Math.ceil(MAX_NUMBERS / (2 * waveform.channels.length + 1));
  const bounds = [...new Set(bucketBounds(waveform, Math.min(buckets, most)))];
  const starts = bounds.slice(0, -1);
  return {
    timesS: starts.map((from) => tidyTimeAt(waveform, from)),
    channels: waveform.channels.map(({ name, unit, samples }) => {
      const pairs = starts.map((from, at) => extremes(samples, from, bounds[at + 1] ?? from));
      return {
        name,
        unit,
        min: pairs.map(([min]) => orNull(min)),
        max: pairs.map(([, max]) => orNull(max)),
      };
    }),
    nextCursor: waveform.sampleCount,
    hasMore: false,
  };
}
