// A session's state, and how events change it.
import { createActor, initialTransition, type AnyActorScope, type SnapshotFrom } from "xstate";
import { rowOf } from "../../protocols/events/catalog.js";
import type { EventBody } from "../../protocols/events/envelope.js";
import type { SessionState } from "../../protocols/model/debug.js";
import { sessionChart, type ChartEvent } from "./chart.js";

export type Session = SnapshotFrom<typeof sessionChart>;

export const newSession: Session = initialTransition(sessionChart)[0];

const neverStarted = createActor(sessionChart);
const nothing = (): void => undefined;

/** XState's `transition()` makes an actor's scope for every event, which is half of its cost. */
const inertScope: AnyActorScope = {
  self: neverStarted,
  system: neverStarted.system,
  id: "",
  sessionId: "",
  logger: nothing,
  defer: nothing,
  emit: nothing,
  stopChild: nothing,
  actionExecutor: nothing,
};

export function evolveSession(session: Session, event: ChartEvent): Session {
  if (rowOf(event).stateless || hasEnded(session)) return session;
  return sessionChart.transition(session, event, inertScope);
}

/** XState ignores an illegal event without a word, so a caller asks here first. */
export function isLegal(session: Session, event: EventBody): boolean {
  const { allowedAfterEnd, stateless } = rowOf(event);
  if (allowedAfterEnd) return !session.matches("idle");
  if (!session.matches("live")) return !hasEnded(session) && event.type === "session.created";
  return stateless ?? session.can(event as ChartEvent);
}

export const hasEnded = (session: Session): boolean => session.status === "done";

export const isLinkUp = (session: Session): boolean => !session.matches({ live: { link: "down" } });

export const isBlocked = (session: Session): boolean => session.context.modals.length > 0;

/**
 * The state as clients see it. That is `running` from the moment that a step is accepted, and
 * while a dialog holds up a launch.
 */
export function stateOf({ value }: Session): SessionState {
  if (typeof value === "string") return value;
  const { script, dialog } = value.live;
  if (script === "launching" && dialog === "blocked") return "running";
  if (typeof script === "string") return script;
  return script.paused === "still" ? "paused" : "running";
}
