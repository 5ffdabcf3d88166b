// Operations that look at a script.
import { z } from "zod";
import { limits, timeouts } from "../limits.js";
import * as debug from "../model/debug.js";
import { arg, operation, paged } from "./operation.js";

const reading = { role: "viewer", effect: "reads", target: "session" } as const;
const sessionId = arg.sessionId;
const SOURCE_CHARS = limits.messageBytes / 8;

const page = (defaultCount: number) => ({
  start: z.int().min(0).default(0).describe("How many to skip."),
  count: arg.limit(limits.variablesPage, defaultCount),
});

export const debugInspectOperations = [
  operation({
    ...reading,
    name: "debug_current_state",
    summary: "Give the session's state and last Stop, without waiting.",
    toolset: "debug",
    input: z.strictObject({ sessionId }),
    output: debug.stop,
  }),
  operation({
    ...reading,
    name: "debug_read_output",
    summary: "Read what the script has printed, even after its end.",
    toolset: "debug",
    input: z.strictObject({
      sessionId,
      cursor: arg.cursor,
      limit: arg.limit(10_000, 200),
    }),
    output: z.object({ entries: z.array(debug.outputEntry), ...paged }),
  }),
  operation({
    ...reading,
    name: "debug_stack_trace",
    summary: "Read the call stack, innermost first.",
    toolset: "debug",
    input: z.strictObject({
      sessionId,
      threadId: arg.threadId,
      frameId: arg.frameId.describe("Count start from this frame."),
      ...page(limits.stopFrames),
    }),
    output: z.object({ frames: z.array(debug.frame), total: z.int() }),
  }),
  operation({
    ...reading,
    name: "debug_scopes",
    summary: "List a frame's scopes, to read with debug_variables.",
    toolset: "debug",
    input: z.strictObject({ sessionId, frameId: arg.frameId }),
    output: z.object({ scopes: z.array(debug.scope) }),
  }),
  operation({
    ...reading,
    name: "debug_variables",
    summary: "Read the members of a scope, object or array.",
    toolset: "debug",
    input: z.strictObject({ variablesReference: arg.variablesReference, ...page(100), sessionId }),
    output: debug.variablePage,
  }),
  operation({
    name: "debug_evaluate",
    summary: "Evaluate an expression in a paused frame. It may have side effects.",
    role: "operator",
    replayRole: "viewer",
    toolset: "debug",
    effect: "changes",
    target: "session",
    input: z.strictObject({
      expression: z.string().min(1).max(100_000).describe("In the script's language."),
      frameId: arg.frameId,
      context: z
        .enum(["watch", "hover", "repl"])
        .default("repl")
        .describe("hover avoids side effects."),
      timeoutMs: z.int().min(1).max(60_000).default(timeouts.evaluateMs).describe("Longest run."),
      sessionId,
    }),
    output: debug.evaluation,
  }),
  operation({
    name: "debug_set_variable",
    summary: "Assign the value of an expression to a member of a scope, object or array.",
    role: "operator",
    toolset: "debug",
    effect: "changes",
    target: "session",
    input: z.strictObject({
      variablesReference: arg.variablesReference,
      name: z.string().max(1000).describe("The member's name."),
      value: z.string().max(100_000).describe("An expression in the script's language."),
      sessionId,
    }),
    output: debug.evaluation,
  }),
  operation({
    ...reading,
    name: "debug_snapshot",
    summary: "Read the stack, scopes and locals of one stop together.",
    toolset: "debug",
    input: z.strictObject({
      sessionId,
      sections: z
        .array(z.enum(["stack", "scopes", "locals", "output"]))
        .optional()
        .describe("Default: all."),
      full: z.boolean().default(false).describe("Do not shorten them."),
    }),
    output: debug.stop.extend({
      frames: z.array(debug.frame.partial({ column: true })).optional(),
      scopes: z.array(debug.scope).optional(),
      locals: z.array(debug.variable).optional(),
    }),
  }),
  operation({
    ...reading,
    name: "debug_threads",
    summary: "List the script's threads.",
    toolset: "debug",
    input: z.strictObject({ sessionId }),
    output: z.object({ threads: z.array(debug.thread) }),
  }),
  operation({
    ...reading,
    name: "debug_source",
    summary: "Read one of the session's sources, as it was launched.",
    toolset: "debug",
    input: z.strictObject({
      sessionId,
      source: arg.path.optional().describe("Its path. By default, the program."),
      line: arg.line.default(1).describe("The first to give."),
      limit: arg.limit(SOURCE_CHARS, SOURCE_CHARS).describe("In characters."),
    }),
    output: z.object({
      source: z.string(),
      text: z.string(),
      /** How much follows the text, and the line in which that begins. */
      omittedChars: z.int().optional(),
      nextLine: z.int().optional(),
    }),
  }),
  operation({
    ...reading,
    name: "debug_resolve_source",
    summary: "Turn a .ts position into its generated one, or back. It needs no session.",
    toolset: "debug",
    program: "source",
    input: z.strictObject({
      source: arg.path.describe("The .ts or generated file."),
      line: arg.line,
      column: z.int().min(1).optional().describe("From 1."),
      generated: arg.generated,
      sessionId,
    }),
    output: debug.position,
  }),
] as const;
