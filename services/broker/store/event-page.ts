import { unseal } from "../../../protocols/events/chain.js";
import type { Logged } from "../../../protocols/events/envelope.js";
import { limits } from "../../../protocols/limits.js";
import type { EventPage } from "../../../protocols/operations/sessions.js";
import type { Stream } from "../../../protocols/transport/stream.js";

export interface EventQuery {
  cursor: number;
  limit: number;
  types?: string[] | undefined;
}

/** A filtered page stops looking after this much, and gives a cursor to go on from. */
const SCAN_BYTES = 64 * limits.pageBytes;

export const publicEvent = ({
  seq,
  at,
  actor,
  client,
  type,
  data,
}: Logged): EventPage["events"][number] => ({
  seq,
  at,
  actor,
  client,
  type,
  data,
});

/** `from` is a position at or before that of the first event wanted. */
export function readEventPage(
  log: Stream,
  { subject, from, lastSeq }: { subject: string; from: number; lastSeq: number },
  query: EventQuery,
): Promise<EventPage> {
  async function* stored(): AsyncGenerator<Uint8Array> {
    for await (const { bytes } of log.read(subject, from)) yield bytes;
  }
  return pageOfEvents(stored(), lastSeq, query);
}

export async function readFewEvents(
  log: Stream,
  positions: number[],
  lastSeq: number,
  query: EventQuery,
): Promise<EventPage> {
  const messages = await Promise.all(positions.map((position) => log.at(position)));
  return pageOfEvents(
    messages.flatMap((message) => (message ? [message.bytes] : [])),
    lastSeq,
    query,
  );
}

export async function pageOfEvents(
  stored: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  lastSeq: number,
  { cursor, limit, types }: EventQuery,
): Promise<EventPage> {
  const events: EventPage["events"] = [];
  let nextCursor = cursor;
  let [pageBytes, scannedBytes] = [0, 0];
  if (cursor >= lastSeq) return { events, nextCursor, hasMore: false };

  for await (const bytes of stored) {
    const event = unseal(bytes);
    if (event.seq <= cursor) continue;
    nextCursor = event.seq;
    scannedBytes += bytes.length;
    if (types?.includes(event.type) ?? true) {
      events.push(publicEvent(event));
      pageBytes += bytes.length;
    }
    const full = events.length >= limit || pageBytes >= limits.pageBytes;
    if (full || scannedBytes >= SCAN_BYTES || event.seq >= lastSeq) break;
  }
  return { events, nextCursor, hasMore: nextCursor < lastSeq };
}
