// Who had each bench, and for how long.
import type { Reader } from "../../protocols/wire/audit-link.js";
import type { BenchEvent } from "../../protocols/events/bench.js";
import type { Holding } from "../../protocols/model/audit.js";
import type { Result } from "../../protocols/operations/index.js";
import { log } from "../../protocols/wire/subjects.js";
import { copiedEvents } from "./blocks.js";
import { eventIn } from "./format.js";
import { maySee, windowOf, type Query } from "./query.js";
import type { Segment } from "./segments.js";

/** A holding, with the position of the event that began it, which is the cursor. */
type Span = Omit<Holding, "heldMs"> & { position: number };

const BENCH_PREFIX = log.bench("");

async function spansIn(segments: Segment[], wanted: (bench: string) => boolean): Promise<Span[]> {
  const spans: Span[] = [];
  const open = new Map<string, Span>();
  for await (const { subject, position, bytes } of copiedEvents(segments)) {
    const bench = subject.slice(BENCH_PREFIX.length);
    const event = subject.startsWith(BENCH_PREFIX) && wanted(bench) ? eventIn(bytes) : undefined;
    if (!event) continue;
    const begin = (by: string, user: string): void => {
      const span = { bench, user, by, from: event.at, position };
      spans.push(span);
      open.set(`${bench} ${by}`, span);
    };
    const end = (by: string, reason?: string): void => {
      Object.assign(open.get(`${bench} ${by}`) ?? {}, { to: event.at, reason });
      open.delete(`${bench} ${by}`);
    };
    const { type, data } = event as BenchEvent;
    if (type === "lease.granted") begin("lease", data.user);
    else if (type === "lease.ended") end("lease", data.reason);
    else if (type === "session.opened" && data.exclusive) begin(data.sessionId, data.owner);
    else if (type === "session.closed") end(data.sessionId);
  }
  return spans;
}

/** Every holding that overlaps the query's time, whole: one may begin before it and end after. */
export async function queryHolders(
  segments: Segment[],
  query: Query,
  reader?: Reader,
): Promise<Result<"audit_query">> {
  const { fromMs, toMs } = windowOf(query);
  const endMs = ({ to }: Pick<Span, "to">): number => (to ? Date.parse(to) : Date.now());
  const spans = await spansIn(
    segments,
    (bench) => maySee(reader, bench) && (query.bench ?? bench) === bench,
  );
  const found = spans.filter(
    (span) =>
      span.position > query.cursor &&
      (query.actor ?? span.user) === span.user &&
      (query.sessionId ?? span.by) === span.by &&
      Date.parse(span.from) <= toMs &&
      endMs(span) >= fromMs,
  );
  const page = found.slice(0, query.limit);
  return {
    events: [],
    holders: page.map(({ position: _position, ...span }) => ({
      ...span,
      heldMs: endMs(span) - Date.parse(span.from),
    })),
    nextCursor: page.at(-1)?.position ?? query.cursor,
    hasMore: found.length > page.length,
  };
}
