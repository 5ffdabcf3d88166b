import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { printable } from "../../../../protocols/audit-export.js";
import type { AuditEvent } from "../../../../protocols/model/audit.js";
import { call } from "../lib/api.js";
import { classes, when } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { sessionHref } from "../lib/route.js";
import { Button, Link } from "../ui/controls.js";
import { Await, Empty } from "../ui/states.js";
import type { Filter } from "./query.js";

const PAGE = 200;
const FAULT = /refused|failed|unknown|rejected|lost|gap/;

/** A page of the trail, oldest first. The last page grows as events are copied. */
export function Trail({ filter, beats }: { filter: Filter; beats: number }): VNode {
  const [starts, setStarts] = useState([0]);
  const start = starts.at(-1) ?? 0;
  const read = useRef({ start, events: [] as AuditEvent[], nextCursor: 0, hasMore: false });

  const loaded = useLoad(async () => {
    let page =
      read.current.start === start
        ? read.current
        : { start, events: [], nextCursor: start, hasMore: false };
    // A narrow filter can look through much of the log and find nothing.
    do {
      const limit = Math.max(1, PAGE - page.events.length);
      const next = await call("audit_query", { ...filter, cursor: page.nextCursor, limit });
      if (page.events.length >= PAGE)
        page = { ...page, hasMore: next.hasMore || next.events.length > 0 };
      else page = { ...next, start, events: [...page.events, ...next.events] };
    } while (page.hasMore && page.events.length < PAGE);
    return (read.current = page);
  }, [start, beats]);

  return (
    <Await loaded={loaded} what="Reading the audit trail">
      {({ start: key, events, hasMore, nextCursor }) => (
        <div key={key} class="scroll" tabIndex={0}>
          {events.length > 0 ? (
            <Table events={events} />
          ) : (
            <Empty icon="search" title="No event matches" />
          )}
          <div class="more group">
            {starts.length > 1 && (
              <Button label="Earlier" onPress={() => setStarts(starts.slice(0, -1))} />
            )}
            {hasMore && <Button label="Later" onPress={() => setStarts([...starts, nextCursor])} />}
          </div>
        </div>
      )}
    </Await>
  );
}

const Table = ({ events }: { events: AuditEvent[] }): VNode => (
  <table class="rows">
    <thead>
      <tr>
        <th class="number">No.</th>
        {["Time", "Actor", "Event", "What", "Where"].map((title) => (
          <th>{title}</th>
        ))}
      </tr>
    </thead>
    <tbody>
      {events.map((event) => (
        <Row key={event.position} {...event} />
      ))}
    </tbody>
  </table>
);

function Row({
  position,
  at,
  actor,
  client,
  type,
  summary,
  bench,
  sessionId,
  subject,
  seq,
}: AuditEvent): VNode {
  const isOfSession = subject === `log.session.${sessionId}`;
  return (
    <tr>
      <td class="number dim">{position}</td>
      <td title={at}>{when(at)}</td>
      <td>{client ?? actor}</td>
      <td class={classes({ mono: true, bad: FAULT.test(type) })}>{type}</td>
      <td class="summary" title={printable(summary)}>
        {printable(summary)}
      </td>
      <td>
        {sessionId && isOfSession ? (
          <Link class="mono" href={sessionHref(sessionId, seq)}>
            {sessionId}
          </Link>
        ) : (
          bench
        )}
      </td>
    </tr>
  );
}
