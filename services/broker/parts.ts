import { BrokerError } from "../../protocols/errors.js";
import type { SessionCommand } from "../../protocols/engine-requests.js";
import { checkMayRunCode } from "./calls/authorize.js";
import type { Benches } from "./benches/benches.js";
import type { Call } from "./calls/call.js";
import type { Clients } from "./calls/clients.js";
import type { BrokerContext } from "./context.js";
import type { Access } from "./identity/index.js";
import type { Peers } from "./calls/peers.js";
import type { Router } from "./calls/router.js";
import type { ServerDisk } from "./calls/server-disk.js";
import type { CommandOptions, SessionLog } from "./sessions/session-log.js";

/** What handlers are built from. */
export interface Parts {
  context: BrokerContext;
  access: Access;
  benches: Benches;
  clients: Clients;
  disk: ServerDisk;
  peers: Peers;
  router: Router;
}

/** The session of a `session` operation, live or ended; undefined before the client's first. */
export async function findSession({ benches }: Parts, call: Call): Promise<SessionLog | undefined> {
  if (call.sessionId === undefined) return undefined;
  const session = await benches.require(call.bench).sessions.get(call.sessionId);
  session.attendedMs = Date.now();
  return session;
}

export async function sessionOf(parts: Parts, call: Call): Promise<SessionLog> {
  const session = await findSession(parts, call);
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
  { benches }: Parts,
  call: Call,
  append: () => Promise<T>,
): Promise<T> {
  const bench = benches.require(call.bench);
  checkMayRunCode(call.caller, bench);
  return bench.leases.allow(call.caller.user, append);
}

/** Logs a command that may change the call's session, sends it, and gives its result. */
export async function askUnderLease(
  parts: Parts,
  call: Call,
  command: SessionCommand,
  options?: CommandOptions,
): Promise<unknown> {
  const session = await sessionOf(parts, call);
  return (await underLease(parts, call, () => session.send(call, () => command, options))).outcome;
}
