import { z } from "zod";
import * as ids from "../ids.js";
import { timeouts } from "../limits.js";
import { stop } from "../model/debug.js";
import { moving } from "./debug-control.js";
import { arg, operation, paged } from "./operation.js";

const viewing = { role: "viewer", toolset: "replay", takesMs: timeouts.launchMs } as const;

const recording = {
  sessionId: arg.sessionId,
  file: arg.path.optional().describe("An exported recording, in place of sessionId."),
};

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
    effect: "changes",
    target: "replay",
    files: ["file"],
    input: z.strictObject({
      ...recording,
      at: z.int().min(0).optional().describe("The seq to start at."),
    }),
    output: stop,
  }),
  operation({
    ...moving,
    name: "debug_step_back",
    summary: "In a replay, go to the stop or statement before this one.",
    toolset: "replay",
  }),
  operation({
    ...moving,
    name: "debug_reverse_continue",
    summary: "In a replay, run backwards to a breakpoint, or to the start.",
    toolset: "replay",
  }),
  operation({
    name: "replay_seek",
    summary: "Move a replay to the last stop or statement at or before an event.",
    role: "viewer",
    effect: "changes",
    target: "session",
    input: z.strictObject({
      sessionId: arg.sessionId,
      at: z.int().min(0).describe("The event's seq."),
    }),
    output: stop,
  }),
  operation({
    ...viewing,
    name: "session_history",
    summary:
      "List each recorded change of a variable. Give a seq to session_replay as at, to go there.",
    effect: "reads",
    target: "session",
    input: z.strictObject({
      sessionId: arg.sessionId,
      variable: z.string().min(1).max(1000).describe("Its name."),
      cursor: arg.cursor,
      limit: arg.limit(2000, 200),
    }),
    output: z.object({
      changes: z.array(
        z.object({
          seq: z.int(),
          source: z.string(),
          /** The line about to run when the value was first seen. */
          line: z.int(),
          /** The line at which the same call was seen before: with recordSteps, the one that did it. */
          afterLine: z.int().optional(),
          value: z.string(),
        }),
      ),
      ...paged,
    }),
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
      trust: z.boolean().optional().describe("Lets the script in a recording file be run."),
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
