import { setTimeout as delay } from "node:timers/promises";
import { Condition } from "../../protocols/runtime/async.js";
import { allBenches } from "../client/all-benches.js";
import type { Client } from "../client/index.js";
import { BEAT_MS, type Feed } from "./feed.js";

/** Each watch costs the broker a call every few seconds. Further benches show within a beat. */
const MOST_WATCHED = 32;
/** A busy lab is read no more often than this. */
const SETTLE_MS = 100;
const NEWS = /^(lease|session|link|bench)\./;

/** Reads the lab again whenever a bench's log has news, and on each beat; sends it if it differs. */
export async function feedLab(feed: Feed, client: Client): Promise<void> {
  const { signal } = feed;
  const watches = new Map<string, { stop(): void }>();
  const news = new Condition();
  let isStale = false;
  let sent = "";
  const onEvent = ({ type }: { type: string }): void => {
    isStale ||= NEWS.test(type);
    news.notify();
  };

  try {
    for (;;) {
      isStale = false;
      const benches = await allBenches(client);
      const lab = { benches, newest: await client.call("session_list", { limit: 50 }) };
      const text = JSON.stringify(lab);
      feed.send(text === sent ? {} : { lab });
      sent = text;
      for (const { name } of benches.slice(0, MOST_WATCHED)) {
        if (!watches.has(name)) watches.set(name, await client.watchBench(name, { onEvent }));
      }
      await delay(SETTLE_MS, undefined, { signal });
      await news.until(() => isStale, BEAT_MS, signal);
    }
  } finally {
    watches.forEach((watch) => watch.stop());
  }
}
