import { z } from "zod";
import * as ids from "../ids.js";
import { timeouts } from "../limits.js";
import { stop } from "../model/debug.js";
import { arg, operation } from "./operation.js";

const viewing = { role: "viewer", toolset: "replay", takesMs: timeouts.launchMs } as const;

const recording = {
  sessionId: arg.sessionId,
  file: arg.path.optional().describe("An exported recording, in place of sessionId."),
};

const trust = z.boolean().optional().describe("Lets the script in a recording file be run.");

const side = z.object({
  seq: z.int().optional(),
  source: z.string().optional(),
  line: z.int().optional(),
  value: z.string(),
});

export const difference = z.object({
  kind: z.enum(["path", "value", "output", "ending", "budget"]),
  /** A variable, an expression or a chart, where the difference is in one. */
  name: z.string().optional(),
  message: z.string(),
  a: side.optional(),
  b: side.optional(),
});
export type Difference = z.infer<typeof difference>;

const verdict = z.object({
  same: z.boolean(),
  difference: difference.optional(),
  /** How many stops and recorded statements agreed. */
  compared: z.int(),
});

const tolerance = z
  .number()
  .min(0)
  .default(0)
  .describe("Numbers this close count as equal, unless both are whole.");

export const replayOperations = [
  operation({
    ...viewing,
    name: "session_replay",
    summary:
      "Open a recorded session, ended or live, for the debug_* tools to read and step both ways.",
    effect: "adds",
    target: "replay",
    files: ["file"],
    input: z.strictObject({
      ...recording,
      at: z.int().min(0).optional().describe("The seq to start at."),
      point: arg.point,
      trust,
    }),
    output: stop,
  }),
  operation({
    ...viewing,
    name: "session_export",
    summary: "Write a session and its files as one recording.",
    effect: "changes",
    target: "session",
    input: z.strictObject({
      sessionId: arg.sessionId,
      file: arg.path.optional().describe("Where to. Without it, you get a handle."),
    }),
    output: z.object({
      file: z.string().optional(),
      handle: ids.fileHandle,
      size: z.int(),
      events: z.int(),
    }),
  }),
  operation({
    ...viewing,
    name: "session_compare",
    summary: "Find where two recordings first differ. It may run both again.",
    effect: "changes",
    target: "replay",
    recordings: ["a", "b"],
    input: z.strictObject({
      a: arg.path.describe("A session's id, or a recording file."),
      b: arg.path.describe("The other, likewise."),
      tolerance,
      trust,
    }),
    takesMs: 2 * (timeouts.launchMs + timeouts.longestWaitMs),
    output: verdict,
  }),
  operation({
    ...viewing,
    name: "session_check",
    summary: "Run a recording's commands and answers on its script and a new version, and compare.",
    role: "operator",
    effect: "changes",
    target: "bench",
    files: ["file"],
    program: "program",
    input: z.strictObject({
      ...recording,
      program: arg.path.describe("The new version."),
      generated: arg.generated,
      tolerance,
      maxMs: z
        .int()
        .min(1)
        .max(timeouts.longestWaitMs)
        .optional()
        .describe("Fail if it runs longer."),
      maxExceptions: z.int().min(0).optional().describe("Fail if it throws more."),
      bench: arg.bench,
    }),
    takesMs: 2 * (timeouts.launchMs + timeouts.longestWaitMs),
    output: verdict.extend({ sessionId: z.string(), tookMs: z.int(), exceptions: z.int() }),
  }),
] as const;
