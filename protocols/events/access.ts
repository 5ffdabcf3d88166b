import { z } from "zod";
import { rights } from "../model/access.js";
import type { EventsOf } from "./envelope.js";

const added = z.object({
  name: z.string(),
  /** The public key that their tokens name, and by which the tokens are revoked. It is no secret. */
  key: z.string(),
  expiresAt: z.string().optional(),
});

const named = z.object({ name: z.string() });

export const accessEvents = {
  "user.added": added.extend(rights.shape),
  "user.revoked": named,
  "bench.added": added,
  "bench.revoked": named,
  /** A user let another device have a token of theirs. */
  "login.approved": named.extend({ device: z.string(), address: z.string() }),
};
export type AccessEvent = EventsOf<typeof accessEvents>;

/** The event that lets someone in. */
export type PrincipalAdded = Extract<AccessEvent, { type: "user.added" | "bench.added" }>;
