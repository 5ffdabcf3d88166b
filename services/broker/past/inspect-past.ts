import type { SessionEvent } from "../../../protocols/events/session.js";
import { momentOf, type Moment, type Snapshot } from "../../../protocols/model/debug.js";
import { lastFinished } from "../replay/counted-run.js";
import { notRecorded } from "../replay/recorded-reads.js";
import type { Recording } from "../replay/recording.js";
import type { Timeline } from "../replay/timeline.js";
import { onlyThread, type Inspectable } from "../sessions/inspectable.js";
import type { SessionView } from "../sessions/stop-view.js";
import type { Past } from "./past.js";

/** Opens the run's past only for a call that needs a bench, given how long it may evaluate. */
export type OpenPast = (timeoutMs?: number) => Promise<Past>;

/** Answers by running the script again, to the moment of the snapshot. */
export function inspectPast(
  { timeline, program }: Recording,
  view: SessionView & { snapshot: Snapshot },
  open: OpenPast,
): Inspectable {
  const at = momentOf(view.snapshot) ?? { point: 1 };
  return {
    view,
    snapshot: () => view.snapshot,
    program: async () => program,
    threads: async () => onlyThread(view.snapshot),
    source: (path) => Promise.reject(notRecorded(`The text of ${path}`)),
    output: (page) => timeline.output.page(page, timeline.run.printedBy(at)),
    resultEvents: () => resultsBy(timeline, at),

    stack: async ({ start, count }) =>
      program.stack(await (await open()).ask("stackTrace", { at, start, count })),
    scopes: async (frameId) => (await open()).ask("scopes", { at, frameId }),
    variables: async ({ sessionId, ...page }) => (await open()).ask("variables", { at, ...page }),
    evaluate: async ({ sessionId, ...request }) =>
      (await open(request.timeoutMs)).ask("evaluate", { at, ...request }),
  };
}

/** Only output and markers have points, so the rest is as it was at the last marker or stop before. */
function* resultsBy(timeline: Timeline, at: Moment): Generator<SessionEvent> {
  const isMade = ({ point = 0 }: { point?: number | undefined }): boolean =>
    point <= lastFinished(at);
  const lastStop = timeline.run.stops.findLast(
    ({ point, thrown }) => point < at.point || (point === at.point && !thrown),
  );
  let unplaced: Extract<SessionEvent, { type: "analyzer" }>["data"]["updates"] = [];
  for (const { type, data, seq } of timeline.between(0)) {
    if (type === "output") yield { type, data: { entries: data.entries.filter(isMade) } };
    if (type !== "analyzer") continue;
    for (const update of data.updates) {
      unplaced.push(update);
      if (seq > (lastStop?.seq ?? 0) && !(update.kind === "marker" && isMade(update))) continue;
      yield { type, data: { updates: unplaced } };
      unplaced = [];
    }
  }
}
