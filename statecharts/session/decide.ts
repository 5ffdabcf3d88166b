// What may be done to a session, and by whom. `decideSession` may refuse; it never acts.
import { needsOf, type SessionCommand } from "../../protocols/engine-requests.js";
import { BrokerError, unsupported } from "../../protocols/errors.js";
import type { DataOf } from "../../protocols/events/envelope.js";
import type { SessionEvent } from "../../protocols/events/session.js";
import type { Ending } from "../../protocols/model/debug.js";
import { hasEnded, isBlocked, isLegal, isLinkUp, stateOf, type Session } from "./evolve.js";

export type SessionRequest =
  | { type: "command"; by: string; accepted: DataOf<SessionEvent, "command.accepted"> }
  | { type: "take-control"; by: string }
  | { type: "hand-back"; by: string }
  | { type: "report"; event: SessionEvent }
  | { type: "link"; up: boolean }
  | { type: "expire"; nowMs: number }
  | { type: "end"; ending: Ending };

export function decideSession(request: SessionRequest, session: Session): SessionEvent[] {
  const { controller, lender, pending } = session.context;
  switch (request.type) {
    case "command":
      return [
        ...checkCommand(request.accepted.command, request.by, session),
        { type: "command.accepted", data: request.accepted },
      ];
    case "take-control":
      checkLive(session);
      return controller === request.by ? [] : [controlChanged(controller, request.by)];
    case "hand-back":
      if (hasEnded(session) || controller !== request.by) return [];
      return [controlChanged(controller, lender)];
    case "report": {
      if (isLegal(session, request.event)) return [request.event];
      const why = `not possible while the session is ${stateOf(session)}`;
      return [{ type: "report.rejected", data: { ...request.event, why } }];
    }
    case "link":
      if (hasEnded(session) || isLinkUp(session) === request.up) return [];
      return [{ type: request.up ? "link.restored" : "link.lost", data: {} }];
    case "expire":
      // A step that got no answer may still have run, and a retry would move the script
      // twice. Record the doubt, so that the client can look before it steps again.
      return Object.entries(pending)
        .filter(([, settleByMs]) => settleByMs <= request.nowMs)
        .map(([commandId]) => ({ type: "command.unknown", data: { commandId } }));
    case "end":
      return hasEnded(session) ? [] : [{ type: "session.ended", data: request.ending }];
  }
}

const controlChanged = (from: string | null, to: string | null): SessionEvent => ({
  type: "control.changed",
  data: { from, to },
});

/** Gives the change of control that the command brings, when nobody had it. */
function checkCommand(command: SessionCommand, by: string, session: Session): SessionEvent[] {
  const { paused, control, ...needs } = needsOf(command.kind);
  const records = command.kind === "resume" && command.recordSteps;
  const capability = records ? "recordSteps" : needs.capability;
  const { controller, capabilities, created } = session.context;
  checkLive(session);
  if (capability && capabilities?.includes(capability) === false) {
    const what = `${capability}, on the engine ${created?.engine.name},`;
    throw unsupported(what, "In session_events, session.started lists what this engine can do.");
  }
  if (control) checkControl(by, session);
  if (paused) checkPaused(session);
  if (!isLinkUp(session)) throw benchOffline(created?.bench ?? "");
  return control && controller === null ? [controlChanged(null, by)] : [];
}

export function checkControl(by: string, { context: { controller } }: Session): void {
  if (controller === null || controller === by) return;
  throw new BrokerError("NOT_IN_CONTROL", `${controller} controls this session.`, {
    remedy: "Take over with session_attach and control: true. They will be told.",
  });
}

export function checkLive(session: Session): void {
  if (!hasEnded(session)) return;
  throw new BrokerError(
    "NO_SESSION",
    `The session has ended (${session.context.ending?.reason}).`,
    {
      remedy: "Start another with debug_launch, or look back at this one with session_replay.",
    },
  );
}

export function checkPaused(session: Session): void {
  checkLive(session);
  if (stateOf(session) === "paused") return;
  if (isBlocked(session)) {
    throw new BrokerError("NOT_PAUSED", "The script is waiting for a dialog to be answered.", {
      remedy: "Answer it with ui_modal_list, ui_modal_fill and ui_modal_click, then wait again.",
    });
  }
  throw new BrokerError("NOT_PAUSED", `The script is ${stateOf(session)}.`, {
    remedy: "Stop it with debug_pause, or wait for a breakpoint with debug_wait_for_paused.",
  });
}

export const benchOffline = (bench: string): BrokerError =>
  new BrokerError("BENCH_OFFLINE", `No worker is listening for bench ${bench}.`, {
    remedy:
      "Run `scopebus worker` on that machine, or wait for its link, then try again. " +
      "Or name another bench: bench_list shows which are online.",
  });
