import { z } from "zod";
import { anyEvent } from "../events/envelope.js";

export const auditEvent = anyEvent
  .pick({ subject: true, seq: true, at: true, actor: true, client: true, type: true })
  .extend({
    /** Its place in the whole log. */
    position: z.int(),
    bench: z.string().optional(),
    sessionId: z.string().optional(),
    /** What happened, in a line. It may hold any text that a user or a script wrote. */
    summary: z.string(),
    data: z.unknown().optional(),
  });
export type AuditEvent = z.infer<typeof auditEvent>;

/** A time for which one user had a bench. With no `to`, they still have it. */
export const holding = z.object({
  bench: z.string(),
  user: z.string(),
  /** `lease`, or the id of a session on an engine that runs one at a time. */
  by: z.string(),
  from: z.string(),
  to: z.string().optional(),
  heldMs: z.number(),
  /** Why a lease ended. */
  reason: z.string().optional(),
});
export type Holding = z.infer<typeof holding>;

/** The first place where a record is not as it was written. */
export const auditFault = z.object({
  kind: z.enum(["edited", "removed", "reordered", "inserted", "cut"]),
  /** Which record was changed. */
  in: z.enum(["log", "copy"]),
  position: z.int().optional(),
  subject: z.string().optional(),
  seq: z.int().optional(),
  message: z.string(),
});
export type AuditFault = z.infer<typeof auditFault>;

export const verdict = z.object({
  ok: z.boolean(),
  /** How many events were found unchanged. */
  events: z.int(),
  checkpoints: z.int(),
  /** Of `events`, those that retention has taken from the log. */
  retired: z.int(),
  /** The public key that signs the checkpoints, in base64url. */
  key: z.string(),
  /** The last checkpoint's digest. Kept elsewhere, it pins all that came before. */
  digest: z.string().optional(),
  fault: auditFault.optional(),
});
export type Verdict = z.infer<typeof verdict>;
