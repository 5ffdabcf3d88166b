import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { baseName } from "../../../../protocols/text/paths.js";
import { call } from "../lib/api.js";
import { counted } from "../lib/format.js";
import { useLab, useLoad, useTitle } from "../lib/hooks.js";
import { sessionHref } from "../lib/route.js";
import { useObserved } from "../lib/store.js";
import { Link, OpenFile } from "../ui/controls.js";
import { Empty, Loading, Trouble } from "../ui/states.js";
import { Dialog } from "./dialog.js";
import { Evaluate } from "./evaluate.js";
import { EventList } from "./event-list.js";
import { SessionSubscription } from "./subscription.js";
import { SessionHeader } from "./header.js";
import { Output } from "./output.js";
import { Source } from "./source.js";
import { Stack } from "./stack.js";
import { Timeline } from "./timeline.js";
import { Locals } from "./variables.js";
import { TimelineSelection } from "./timeline-selection.js";

const SCRUB_MS = 40;

export function SessionView({ id, at }: { id: string; at: string | null }): VNode {
  const session = useObserved(useMemo(() => SessionSubscription.of(id), [id]));
  const { latest, lastSeq } = session.history;
  useEffect(() => session.follow(), [session]);
  useTitle(latest.created ? baseName(latest.created.launch.program) : "Session");
  if (session.failure?.code === "NO_SESSION") return <NoSession why={session.failure.message} />;
  if (session.failure) return <Trouble failure={session.failure} />;
  if (!session.isCaughtUp)
    return <Loading what={`Reading the log: ${counted(lastSeq, "event")}`} />;
  return <Panels view={new TimelineSelection(session, at)} />;
}

function Panels({ view }: { view: TimelineSelection }): VNode {
  const { shown, step, stopSeq } = view;
  // A recorded statement carries only what changed, so the broker puts its stack together.
  const recorded = useLoad(
    async () => step && view.ask((sessionId) => call("debug_snapshot", { sessionId, full: true })),
    [step],
    SCRUB_MS,
  );
  const stop = step ? recorded.value : (shown.stop ?? undefined);
  const [chosen, choose] = useState({ stopSeq, depth: 0 });
  const depth = chosen.stopSeq === stopSeq ? chosen.depth : 0;
  const frame = stop?.frames?.[depth];
  const isStale = !view.isStopped || (step !== undefined && recorded.isStale);
  const modal = shown.modals.at(-1);

  return (
    <div class="session tiles">
      <SessionHeader view={view} />
      <EventList view={view} />
      <Source view={view} place={(depth === 0 && step) || frame} isTop={depth === 0} />
      <Output view={view} />
      <div class="inspector tiles">
        {modal && <Dialog key={modal.hwnd} modal={modal} view={view} />}
        <Stack
          stop={stop}
          depth={depth}
          isStale={isStale}
          onChoose={(depth) => choose({ stopSeq, depth })}
        />
        <Locals view={view} stop={stop} depth={depth} isStale={isStale} />
        <Evaluate view={view} frameId={depth > 0 ? frame?.id : undefined} />
      </div>
      <Timeline view={view} />
    </div>
  );
}

export function NoSession({ why = "No session is open" }: { why?: string }): VNode {
  const [newest] = useLab()?.newest.sessions ?? [];
  useTitle("Session");
  return (
    <Empty icon="play" title={why}>
      <p>
        Choose one in the <Link href="/">lab</Link>
        {newest && (
          <>
            , such as the newest,{" "}
            <Link href={sessionHref(newest.sessionId)}>{baseName(newest.program)}</Link>
          </>
        )}
        . Or drop a recording on this page.
      </p>
      <OpenFile kind="recording" />
    </Empty>
  );
}
