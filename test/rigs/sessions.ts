// Reading sessions back, through a Client or an MCP connection.
import { deferred, within } from "../../protocols/runtime/async.js";
import type { Client } from "../../services/client/index.js";

interface Caller {
  call(name: any, args: any): Promise<any>;
}

async function allPages(caller: Caller, operation: string, field: string, args: object) {
  const items: any[] = [];
  for (let page = { nextCursor: 0, hasMore: true }; page.hasMore;) {
    page = await caller.call(operation, { ...args, cursor: page.nextCursor, limit: 10_000 });
    items.push(...page[field]);
  }
  return items;
}

export const allEvents = (caller: Caller, sessionId: string, types?: string[]) =>
  allPages(caller, "session_events", "events", { sessionId, types });

export const allBenchEvents = (caller: Caller, bench: string, types?: string[]) =>
  allPages(caller, "bench_events", "events", { bench, types });

export async function allOutput(caller: Caller, sessionId?: string) {
  const entries = await allPages(caller, "debug_read_output", "entries", { sessionId });
  return entries.map(({ text }) => text).join("");
}

/** The first event of a session or bench, past or future, that `matches`. */
export async function eventIn(
  client: Client,
  of: { sessionId: string } | { bench: string },
  matches: (event: any) => boolean,
  after = 0,
) {
  const found = deferred<any>();
  const options = { after, onEvent: (event) => void (matches(event) && found.resolve(event)) };
  const watch = await ("bench" in of
    ? client.watchBench(of.bench, options)
    : client.watchSession(of.sessionId, options));
  const late = () => new Error(`No event of ${JSON.stringify(of)} matched ${matches}`);
  return within(50_000, found.promise, late).finally(() => watch.stop());
}

export const ofType = (type: string) => (event: { type: string }) => event.type === type;

export const localsOf = (stop: { locals?: { name: string; value: string }[] }) =>
  Object.fromEntries((stop.locals ?? []).map(({ name, value }) => [name, value]));

export const lineOf = (stop: { frames?: { line: number }[] }) => stop.frames?.[0]?.line;
