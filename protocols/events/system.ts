import { z } from "zod";
import { diskUse } from "../model/access.js";
import { refusalEvents } from "./common.js";
import type { EventsOf } from "./envelope.js";

const reason = z.enum(["age", "size"]);

/** If `bench` is given, that bench opens the path; otherwise a gateway does. */
const onDisk = diskUse.extend({ bench: z.string().optional() });

/** The log of what belongs to no session or bench. A removal is logged before it is made. */
export const systemEvents = {
  ...refusalEvents,
  /** A bench was given a run's script to run again, or `code` of the caller's to run in it. */
  "past.asked": z.object({
    operation: z.string(),
    sessionId: z.string(),
    bench: z.string(),
    code: z.array(z.string()),
  }),
  "disk.used": onDisk,
  "disk.refused": onDisk,
  "retention.session": z.object({
    sessionId: z.string(),
    reason,
    events: z.int(),
    firstPosition: z.int(),
    lastPosition: z.int(),
  }),
  "retention.files": z.object({ hashes: z.array(z.string()) }),
};
export type SystemEvent = EventsOf<typeof systemEvents>;
