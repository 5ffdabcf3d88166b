import { gunzipSync, gzipSync } from "node:zlib";
import { hashOf } from "../../protocols/events/chain.js";

const unsigned = ({ key, signature, ...header }: any) => JSON.stringify(header);

/** A recording with its events changed and every hash made again. `lineOf` writes its header. */
export function forged(
  recording: Buffer,
  change: (events: any[]) => unknown,
  lineOf: (header: any) => string | Buffer = unsigned,
) {
  const whole = gunzipSync(recording);
  const start = whole.indexOf("\n") + 1;
  const header = JSON.parse(whole.toString("utf8", 0, start));
  const end = start + header.eventBytes;
  const lines = whole.toString("utf8", start, end).trimEnd().split("\n");
  const events = lines.map((line) => JSON.parse(line));
  change(events);

  let head: string | null = null;
  const stored = events.flatMap((event, at) => {
    const bytes = Buffer.from(JSON.stringify({ ...event, seq: at + 1, prev: head }));
    head = hashOf(bytes);
    return [bytes, Buffer.from("\n")];
  });
  const eventBytes = stored.reduce((sum, { length }) => sum + length, 0);
  const line = lineOf({ ...header, events: events.length, eventBytes, head });
  const parts = [Buffer.from(line), Buffer.from("\n"), ...stored, whole.subarray(end)];
  return gzipSync(Buffer.concat(parts), { level: 1 });
}
