import { z } from "zod";
import { refusalEvents } from "./common.js";
import type { FactOf } from "./envelope.js";

const reason = z.enum(["age", "size"]);

/** The log of what belongs to no session or bench. A removal is logged before it is made. */
export const systemEvents = {
  ...refusalEvents,
  "retention.session": z.object({
    sessionId: z.string(),
    reason,
    events: z.int(),
    firstPosition: z.int(),
    lastPosition: z.int(),
  }),
  "retention.files": z.object({ hashes: z.array(z.string()) }),
};
export type SystemEvent = FactOf<typeof systemEvents>;
