import type { Stop } from "../../../../protocols/model/debug.js";
import { stateOf } from "../../../../statecharts/index.js";
import type { Call } from "../../calls/call.js";
import { SessionEnded, type SessionLog } from "../session-log.js";
import { toStop } from "../stop-view.js";

interface Wait {
  timeoutMs: number;
  /** The outcome of the command that should bring the stop. If it fails, so does the wait. */
  outcome?: Promise<unknown>;
  /** A pause is worth waiting for even behind a dialog. */
  throughDialogs?: boolean;
}

/**
 * The next Stop; or, when a dialog is news to the client or the time runs out, the state as it then
 * is. A dialog ends a client's wait once, so that the client can then wait for someone's answer.
 */
export async function nextStop(
  session: SessionLog,
  { caller: { client }, signal }: Call,
  { timeoutMs, outcome, throughDialogs }: Wait,
): Promise<Stop> {
  // A resume that fails leaves the script paused where it was, which must not pass for a step:
  // so no stop counts until the command is settled.
  let settled = outcome === undefined;
  let failure: unknown;
  void outcome
    ?.catch((error: unknown) => (failure = error instanceof SessionEnded ? undefined : error))
    .then(() => {
      settled = true;
      session.changed.notify();
    });

  const isOver = (): boolean => {
    if (failure !== undefined) return true;
    if (!throughDialogs && session.dialogNews.isThereFor(client)) return true;
    const state = stateOf(session.state);
    return settled && (state === "paused" || state === "terminated");
  };
  await session.changed.until(isOver, timeoutMs, signal);
  if (failure !== undefined) throw failure;
  if (!signal.aborted) session.dialogNews.markTold(client);
  return toStop(session.view);
}
