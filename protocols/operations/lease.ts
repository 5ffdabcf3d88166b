import { z } from "zod";
import { timeouts } from "../limits.js";
import { benchInfo } from "../model/bench.js";
import { arg, done, operation, paged } from "./operation.js";

const lease = z.object({
  bench: z.string(),
  holder: z.string(),
  until: z.string(),
  ttlMs: z.int(),
});

export const benchSummary = benchInfo
  .pick({ tags: true, sharesKeys: true, engines: true, instruments: true })
  .extend({
    name: z.string(),
    online: z.boolean(),
    platform: z.string().optional(),
    /** Who has the bench: by a lease, or by a session on an exclusive engine. */
    holder: z.string().nullable(),
    /** When the lease ends unless it is renewed. */
    until: z.string().optional(),
    /** Reports that wait on the bench for the broker's acknowledgement. */
    spoolBytes: z.int().optional(),
    queue: z.array(z.string()),
    sessions: z.array(z.string()),
  });
export type BenchSummary = z.infer<typeof benchSummary>;

const tags = z.array(z.string()).max(20).optional().describe("Only a bench with all of these.");

export const leaseOperations = [
  operation({
    name: "bench_list",
    summary: "List the benches, their engines, instruments and holders.",
    role: "viewer",
    toolset: "lab",
    effect: "reads",
    target: "lab",
    input: z.strictObject({ tags, cursor: arg.cursor, limit: arg.limit(250, 250) }),
    output: z.object({ benches: z.array(benchSummary), ...paged }),
  }),
  operation({
    name: "bench_acquire",
    summary: "Lease a bench, by name or by tags. Your calls on it renew the lease.",
    role: "operator",
    toolset: "lab",
    effect: "adds",
    target: "bench",
    input: z.strictObject({
      bench: arg.bench,
      tags,
      ttlMs: z
        .int()
        .min(100)
        .max(86_400_000)
        .default(600_000)
        .describe("It ends if unused this long."),
      waitMs: z.int().min(0).max(timeouts.longestWaitMs).default(0).describe("How long to queue."),
    }),
    output: lease,
  }),
  operation({
    name: "bench_release",
    summary: "Give up your lease or place in the queue.",
    role: "operator",
    toolset: "lab",
    effect: "changes",
    target: "bench",
    input: z.strictObject({
      bench: arg.bench,
      force: z.boolean().default(false).describe("For an admin: evict the holder."),
    }),
    output: done.extend({ released: z.boolean() }),
  }),
] as const;
