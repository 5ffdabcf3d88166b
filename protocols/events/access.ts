import { z } from "zod";
import { rights } from "../model/access.js";
import type { FactOf } from "./envelope.js";

const added = z.object({
  name: z.string(),
  /** The public key that each of its tokens names, and by which they are revoked. No secret. */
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
export type AccessEvent = FactOf<typeof accessEvents>;

/** The event that lets someone in. */
export type PrincipalAdded = Extract<AccessEvent, { type: "user.added" | "bench.added" }>;
