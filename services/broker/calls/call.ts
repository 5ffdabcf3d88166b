import { isReplay } from "../../../protocols/ids.js";
import type { Author } from "../../../protocols/events/envelope.js";
import type { Role } from "../../../protocols/model/access.js";
import type { Progress } from "../../../protocols/model/bench.js";
import type { Attachments } from "../../../protocols/model/files.js";
import type { HandlersWith } from "../../../protocols/operations/index.js";
import type { Operation } from "../../../protocols/operations/operation.js";

export interface Caller {
  user: string;
  /** user/label. */
  client: string;
  role: Role;
  /** The benches that the user may see. Absent means all. */
  benches?: string[] | undefined;
}

/** A call that has been checked and authorised. */
export interface Call {
  id: string;
  operation: Operation;
  caller: Caller;
  /** For the events that the call causes. */
  author: Author;
  attached: Attachments;
  /** The subject on which the caller awaits the reply. */
  reply: string;
  /** For a `session` operation: the one named, else the client's latest, if it has one. */
  sessionId?: string | undefined;
  /** The bench that was named or defaulted to, or that of the session. */
  bench?: string | undefined;
  /** Aborts when the caller cancels or is revoked, or the broker stops. */
  signal: AbortSignal;
  progress(progress: Progress): void;
}

/** A feature's handlers `satisfies` this, so that the one table knows which names they cover. */
export type Handlers = HandlersWith<Call>;

/** Runs a call that has been authorised, with arguments that have been parsed. */
export type RunCall = (call: Call, args: Record<string, unknown>) => Promise<unknown>;

export const isInReplay = ({ sessionId }: Pick<Call, "sessionId">): boolean =>
  sessionId !== undefined && isReplay(sessionId);
