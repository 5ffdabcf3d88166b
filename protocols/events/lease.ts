import { z } from "zod";
import type { FactOf } from "./envelope.js";

/** A ticket is the id of the call that asked for the bench. */
const claim = { ticket: z.string(), user: z.string(), ttlMs: z.int(), untilMs: z.number() };

/** These are in the bench's log. Each is a whole change, so none can be left half made. */
export const leaseEvents = {
  "lease.granted": z.object(claim),
  "lease.renewed": z.object({ ttlMs: z.int(), untilMs: z.number() }),
  "lease.ended": z.object({
    user: z.string(),
    reason: z.enum(["released", "expired", "evicted", "revoked"]),
    heldMs: z.number(),
  }),
  /** `untilMs` is when the wait ends. */
  "lease.queued": z.object(claim),
  "lease.unqueued": z.object({ ticket: z.string(), user: z.string() }),
};
export type LeaseEvent = FactOf<typeof leaseEvents>;
