import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { rowOf } from "../../protocols/events/catalog.js";
import { isReplay, sessionId } from "../../protocols/ids.js";
import type { Client } from "../client/index.js";
import { BEAT_MS, type Feed } from "./feed.js";
import type { LoggedEvent } from "./messages.js";

/** With no `after`, only new events are sent. */
export const sessionFeedRequest = z.object({ sessionId, after: z.int().min(0).optional() });
type Request = z.infer<typeof sessionFeedRequest>;

/** About a frame of the screen: events that come closer together than this travel together. */
const BATCH_MS = 15;

/** The page has no use for the data, often large, of a stateless event that it does not show. */
function slim(event: LoggedEvent): LoggedEvent {
  const { stateless, mark } = rowOf(event);
  return stateless && !mark ? ({ ...event, data: {} } as LoggedEvent) : event;
}

export async function feedSession(feed: Feed, client: Client, request: Request): Promise<void> {
  const { sessionId } = request;
  const after = request.after === undefined ? undefined : await sendStored(feed, client, request);
  const watch = isReplay(sessionId) ? undefined : await sendNew(feed, client, { sessionId, after });
  try {
    for (feed.send({ caughtUp: true }); ; feed.send({})) {
      await delay(BEAT_MS, undefined, { signal: feed.signal });
      // A watch rides out a lost broker in silence, but the page is to be told.
      await client.call("whoami", {});
    }
  } finally {
    watch?.stop();
  }
}

/** A page at a time, no faster than the browser takes them. Gives the last seq. */
async function sendStored(feed: Feed, client: Client, request: Request): Promise<number> {
  for (let cursor = request.after; ;) {
    const query = { sessionId: request.sessionId, cursor, limit: 10_000 };
    const page = await client.call("session_events", query, { signal: feed.signal });
    feed.send({ events: (page.events as LoggedEvent[]).map(slim) });
    if (!page.hasMore) return page.nextCursor;
    cursor = page.nextCursor;
    await feed.drained();
  }
}

function sendNew(feed: Feed, client: Client, request: Request): Promise<{ stop(): void }> {
  const batch: LoggedEvent[] = [];
  const flush = (): void => feed.send({ events: batch.splice(0) });
  return client.watchSession(request.sessionId, {
    after: request.after,
    onEvent(event) {
      if (batch.push(slim(event)) === 1) setTimeout(flush, BATCH_MS);
    },
  });
}
