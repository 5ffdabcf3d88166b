import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { printable } from "../../../../protocols/text/audit-export.js";
import type { AuditEvent } from "../../../../protocols/model/audit.js";
import type { Result } from "../../../../protocols/operations/index.js";
import { call } from "../lib/api.js";
import { classes, when } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { sessionHref } from "../lib/route.js";
import { Button, Link, Table } from "../ui/controls.js";
import { Await, Empty } from "../ui/states.js";
import type { Filter } from "./query.js";

type Page = Result<"audit_query"> & { start: number };

const PAGE = 200;
const COLUMNS = ["No.", "Time", "Actor", "Event", "What", "Where"];
const FAULT = /refused|failed|unknown|rejected|lost|gap/;

/** A page of the trail, oldest first. The last page grows as events are copied. */
export function Trail({ filter, beats }: { filter: Filter; beats: number }): VNode {
  const [starts, setStarts] = useState([0]);
  const start = starts.at(-1) ?? 0;
  const read = useRef<Page>(undefined);
  const followed = useRef(beats);
  const loaded = useLoad(async () => {
    const fresh = { start, events: [], nextCursor: start, hasMore: true };
    return (read.current = await fill(
      read.current?.start === start ? read.current : fresh,
      filter,
    ));
  }, [start, followed.current]);
  // Only the last page can grow, and a refusal would be logged each time that it was asked for.
  if (loaded.value?.hasMore === false) followed.current = beats;

  return (
    <Await loaded={loaded} what="Reading the audit trail">
      {({ start: key, events, hasMore, nextCursor }) => (
        <div key={key} class="scroll" tabIndex={0}>
          {events.length > 0 ? (
            <Table columns={COLUMNS} numeric="No.">
              {events.map((event) => (
                <Row key={event.position} {...event} />
              ))}
            </Table>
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

/** A narrow filter can look through much of the log and find nothing, so this may take several calls. */
async function fill(page: Page, filter: Filter): Promise<Page> {
  const room = PAGE - page.events.length;
  const next = await call("audit_query", { ...filter, cursor: page.nextCursor, limit: room || 1 });
  if (room === 0) return { ...page, hasMore: next.hasMore || next.events.length > 0 };
  const longer = { ...next, start: page.start, events: [...page.events, ...next.events] };
  return next.hasMore && next.events.length < room ? fill(longer, filter) : longer;
}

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
