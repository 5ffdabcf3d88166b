import { LRUCache } from "lru-cache";
import type { BenchWatch } from "../../../protocols/model/breakpoints.js";
import type { Snapshot } from "../../../protocols/model/debug.js";
import type { Call } from "../calls/call.js";
import type { RecentOutput } from "./output.js";
import type { SessionLog } from "./session-log.js";
import type { SessionView } from "./stop-view.js";

/** A statement that a re-run was taken to. It is plain data, so that a replay can store it. */
export interface PastStop {
  snapshot: Snapshot;
  /** What was printed on the way here. */
  output: RecentOutput;
  /** What debug_last_write followed to get here. */
  followed?: BenchWatch;
}

const VISITS_KEPT = 1000;

const keyOf = ({ id }: SessionLog, { caller }: Call): string => `${id} ${caller.client}`;

/**
 * Where clients stand in the past of paused sessions. A visit is one client's own, is not logged,
 * and ends when the script moves on.
 */
export class Visits {
  readonly #visits = new LRUCache<string, { stop: PastStop; from: Snapshot["frames"] }>({
    max: VISITS_KEPT,
  });

  of(session: SessionLog, call: Call): PastStop | undefined {
    const visit = this.#visits.get(keyOf(session, call));
    // An assignment replaces the session's snapshot, but only a new stop replaces its frames.
    return visit && visit.from === session.view.snapshot?.frames ? visit.stop : undefined;
  }

  /** With no stop, the client is back at the present. */
  set(session: SessionLog, call: Call, stop: PastStop | undefined): void {
    const from = session.view.snapshot?.frames;
    this.#visits.set(keyOf(session, call), stop && from && { stop, from });
  }

  /** The session as the caller sees it. */
  view(session: SessionLog, call: Call): SessionView {
    const visit = this.of(session, call);
    if (!visit) return session.view;
    return { ...session.view, snapshot: visit.snapshot, output: visit.output, past: true };
  }
}
