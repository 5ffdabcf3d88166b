import { z } from "zod";

export const comClass = z
  .string()
  .regex(
    /^(\{[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\}|[A-Za-z][\w.-]*)$/,
    "must be a CLSID in braces, or a ProgID",
  );

/** The keys that this engine adds to the configuration of a bench. */
export const comSettings = {
  com: z
    .strictObject({
      /** The name of a profile that scopebus ships, or the path of a file. */
      profile: z.string().min(1).default("oscilloscope-v5"),
      /** The host program, where the registry does not say or says wrongly. */
      program: z.string().min(1).optional(),
      /** Classes whose events go into the bench's log, whenever their program is running. */
      tap: z.array(comClass).max(16).default([]),
      /** A host that leaves a call unanswered this long, with no dialog open, counts as hung. */
      callTimeoutMs: z.int().min(100).max(600_000).default(12_000),
    })
    .prefault({}),
};
