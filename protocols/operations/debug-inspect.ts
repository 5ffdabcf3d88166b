// Operations that look at a script.
import { z } from "zod";
import { limits, timeouts } from "../limits.js";
import * as debug from "../model/debug.js";
import { arg, operation } from "./operation.js";

const reading = { role: "viewer", effect: "reads", target: "session" } as const;
const sessionId = arg.sessionId;

const page = (defaultCount: number) => ({
  start: z.int().min(0).default(0),
  count: z.int().min(1).max(limits.variablesPage).default(defaultCount),
});

export const debugInspectOperations = [
  operation({
    ...reading,
    name: "debug_current_state",
    summary: "The session's state and last Stop, at once.",
    toolset: "debug",
    input: z.strictObject({ sessionId }),
    output: debug.stop,
  }),
  operation({
    ...reading,
    name: "debug_read_output",
    summary: "Read what the script has printed, a page at a time. Works after the end too.",
    toolset: "debug",
    input: z.strictObject({
      sessionId,
      cursor: arg.cursor.describe("nextCursor from the previous page."),
      limit: z.int().min(1).max(10_000).default(200),
    }),
    output: z.object({
      entries: z.array(debug.outputEntry),
      nextCursor: z.int(),
      hasMore: z.boolean(),
    }),
  }),
  operation({
    ...reading,
    name: "debug_stack_trace",
    summary: "The call stack, innermost first.",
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
    summary: "The scopes of a frame (default: the top one), to read with debug_variables.",
    toolset: "debug",
    input: z.strictObject({ sessionId, frameId: arg.frameId }),
    output: z.object({ scopes: z.array(debug.scope) }),
  }),
  operation({
    ...reading,
    name: "debug_variables",
    summary: "A page of the members of a scope, object or array.",
    toolset: "debug",
    input: z.strictObject({ variablesReference: z.int(), ...page(100), sessionId }),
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
      expression: z.string().min(1).max(100_000),
      frameId: arg.frameId,
      context: z.enum(["watch", "hover", "repl"]).default("repl"),
      timeoutMs: z.int().min(1).max(60_000).default(timeouts.evaluateMs),
      sessionId,
    }),
    output: debug.evaluation,
  }),
  operation({
    name: "debug_set_variable",
    summary: "Assign the value of an expression to a member of a scope, object or array.",
    role: "operator",
    effect: "changes",
    target: "session",
    input: z.strictObject({
      variablesReference: z.int(),
      name: z.string().max(1000),
      value: z.string().max(100_000),
      sessionId,
    }),
    output: debug.evaluation,
  }),
  operation({
    ...reading,
    name: "debug_snapshot",
    summary: "Stack, scopes and locals of one and the same stop. Compact unless full is true.",
    toolset: "debug",
    input: z.strictObject({
      sessionId,
      sections: z.array(z.enum(["stack", "scopes", "locals", "output"])).optional(),
      full: z.boolean().default(false),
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
    summary: "The script's threads.",
    input: z.strictObject({ sessionId }),
    output: z.object({ threads: z.array(debug.thread) }),
  }),
  operation({
    ...reading,
    name: "debug_source",
    summary: "The text of one of the session's sources (default: the program), as it was launched.",
    input: z.strictObject({ sessionId, source: arg.path.optional() }),
    output: z.object({ source: z.string(), text: z.string(), omittedChars: z.int().optional() }),
  }),
  operation({
    ...reading,
    name: "debug_resolve_source",
    summary: "Turn a .ts position into its generated one, or back. Needs no session.",
    toolset: "debug",
    program: "source",
    input: z.strictObject({
      source: arg.path,
      line: z.int().min(1),
      column: z.int().min(1).optional(),
      generated: arg.path.optional(),
      sessionId,
    }),
    output: debug.position,
  }),
] as const;
