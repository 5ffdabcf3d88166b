import { z } from "zod";
import * as ids from "../ids.js";
import { timeouts } from "../limits.js";
import { auditEvent, holding, verdict } from "../model/audit.js";
import { arg, operation } from "./operation.js";

export const isoTime = z
  .string()
  .max(40)
  .refine(
    (text) => /^\d{4}-\d\d-\d\d(T|$)/.test(text) && !Number.isNaN(Date.parse(text)),
    "use an ISO 8601 time, such as 2026-03-01 or 2026-03-01T09:30:00Z",
  );

export const auditOperations = [
  operation({
    name: "audit_query",
    summary:
      "Who did what and when, oldest first. With holders: true, who had each bench and for how long.",
    role: "viewer",
    toolset: "lab",
    effect: "reads",
    target: "lab",
    takesMs: timeouts.waitMs,
    input: z.strictObject({
      actor: ids.name.optional(),
      bench: arg.bench,
      sessionId: arg.sessionId,
      from: isoTime.optional().describe("An ISO time."),
      to: isoTime.optional(),
      types: z.array(z.string().max(100)).max(50).optional(),
      holders: z.boolean().optional(),
      full: z.boolean().optional().describe("Give each event's data."),
      cursor: arg.cursor,
      limit: z.int().min(1).max(10_000).default(100),
    }),
    output: z.object({
      events: z.array(auditEvent),
      holders: z.array(holding).optional(),
      nextCursor: z.int(),
      hasMore: z.boolean(),
    }),
  }),
  operation({
    name: "audit_verify",
    summary: "Check the log against its signed copy, and give the first event that differs.",
    role: "admin",
    effect: "reads",
    target: "lab",
    takesMs: 6 * timeouts.longestWaitMs,
    input: z.strictObject({
      after: z.int().min(0).default(0).describe("Pass over faults up to this position."),
    }),
    output: verdict,
  }),
] as const;
