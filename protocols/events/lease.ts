import { z } from "zod";
import type { EventsOf } from "./envelope.js";

/** A ticket ties a place in the queue to the lease that it becomes. */
const claim = { ticket: z.string(), user: z.string(), ttlMs: z.int(), untilMs: z.number() };

/** Lease events are in the bench's log. Each is a whole change, so none can be left half made. */
export const leaseEvents = {
  "lease.granted": z.object(claim),
  "lease.renewed": z.object({ ttlMs: z.int(), untilMs: z.number() }),
  "lease.ended": z.object({
    user: z.string(),
    reason: z.enum(["released", "expired", "evicted", "revoked"]),
    heldMs: z.number(),
  }),
  /** `untilMs` is when this wait ends. The user's later calls share the place, and may outlast it. */
  "lease.queued": z.object(claim),
  "lease.unqueued": z.object({ ticket: z.string(), user: z.string() }),
};
export type LeaseEvent = EventsOf<typeof leaseEvents>;
