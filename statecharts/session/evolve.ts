// A session's state, and how events change it.
import { createActor, initialTransition, type AnyActorScope, type SnapshotFrom } from "xstate";
import type { EventBody, Logged } from "../../protocols/events/envelope.js";
import type { SessionEvent } from "../../protocols/events/session.js";
import type { SessionState } from "../../protocols/model/debug.js";
import { sessionChart } from "./chart.js";

export type Session = SnapshotFrom<typeof sessionChart>;

export const newSession: Session = initialTransition(sessionChart)[0];

/** What the script produces. It changes no state, and there may be a great deal of it. */
const streamed = new Set<string>([
  "output",
  "analyzer",
  "step.recorded",
  "steps.capped",
  "clock.read",
  "witnessed",
  "trace",
  "gap",
]);

/** What may still be noted about a session that has ended. */
const afterthoughts = new Set<string>([
  "call.refused",
  "report.rejected",
  "broker.changed",
  "command.done",
  "command.failed",
  "command.unknown",
]);

const neverStarted = createActor(sessionChart);
const nothing = (): void => undefined;

/** XState's `transition()` makes one of these for every event, which is half of what it costs. */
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

export function evolveSession(session: Session, event: Logged<SessionEvent>): Session {
  if (streamed.has(event.type) || hasEnded(session)) return session;
  return sessionChart.transition(session, event, inertScope);
}

/** XState ignores an illegal event without a word, so it has to be asked. */
export function isLegal(session: Session, event: EventBody): boolean {
  if (afterthoughts.has(event.type)) return !session.matches("idle");
  if (!session.matches("live")) return !hasEnded(session) && event.type === "session.created";
  return streamed.has(event.type) || session.can(event as Logged<SessionEvent>);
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
