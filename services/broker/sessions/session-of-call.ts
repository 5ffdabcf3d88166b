// How a handler reaches the live or ended session that its call acts on.
import type { SessionCommand } from "../../../protocols/engine-requests.js";
import { BrokerError, unsupported } from "../../../protocols/errors.js";
import type { Benches } from "../benches/benches.js";
import { checkMayRunCode } from "../calls/authorize.js";
import { isInReplay, type Call } from "../calls/call.js";
import type { CommandOptions, SessionLog } from "./session-log.js";

/** Undefined before the client's first session. */
export async function findSession(benches: Benches, call: Call): Promise<SessionLog | undefined> {
  if (call.sessionId === undefined) return undefined;
  if (isInReplay(call)) {
    const remedy =
      "A replay only reads. To change the script, start a live session with session_fork.";
    throw unsupported(`${call.operation.name}, in a replay,`, remedy);
  }
  const session = await benches.require(call.bench).sessions.get(call.sessionId);
  session.attendedMs = Date.now();
  return session;
}

export async function sessionOf(benches: Benches, call: Call): Promise<SessionLog> {
  const session = await findSession(benches, call);
  if (session) return session;
  throw new BrokerError("NO_SESSION", "This client has no session.", {
    remedy: "Start one with debug_launch, or join one from session_list with session_attach.",
  });
}

/**
 * Runs the append by which a call changes its session. Another user's lease on the bench forbids
 * it; and since any change may run code, so does a bench on which the caller may run none.
 */
export async function underLease<T>(
  benches: Benches,
  call: Call,
  append: () => Promise<T>,
): Promise<T> {
  const bench = benches.require(call.bench);
  checkMayRunCode(call.caller, bench);
  return bench.leases.allow(call.caller.user, append);
}

/** Logs a command that may change the call's session, sends it, and gives its result. */
export async function askUnderLease(
  benches: Benches,
  call: Call,
  command: SessionCommand,
  options?: CommandOptions,
): Promise<unknown> {
  const session = await sessionOf(benches, call);
  return (await underLease(benches, call, () => session.send(call, () => command, options)))
    .outcome;
}
