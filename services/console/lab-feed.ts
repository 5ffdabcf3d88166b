import { setTimeout as delay } from "node:timers/promises";
import { Condition } from "../../protocols/runtime/async.js";
import type { BenchSummary } from "../../protocols/operations/lease.js";
import type { Client } from "../client/index.js";
import { BEAT_MS, type Feed } from "./feed.js";
import type { Lab } from "./messages.js";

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
      const lab = await readLab(client);
      const text = JSON.stringify(lab);
      feed.send(text === sent ? {} : { lab });
      sent = text;
      for (const { name } of lab.benches.slice(0, MOST_WATCHED)) {
        if (!watches.has(name)) watches.set(name, await client.watchBench(name, { onEvent }));
      }
      await delay(SETTLE_MS, undefined, { signal });
      await news.until(() => isStale, BEAT_MS, signal);
    }
  } finally {
    watches.forEach((watch) => watch.stop());
  }
}

async function readLab(client: Client): Promise<Lab> {
  const benches: BenchSummary[] = [];
  for (let hasMore = true; hasMore;) {
    const page = await client.call("bench_list", { cursor: benches.length });
    benches.push(...page.benches);
    hasMore = page.hasMore;
  }
  return { benches, newest: await client.call("session_list", { limit: 50 }) };
}
