// Operations that start, move and end a script.
import { z } from "zod";
import { limits, timeouts } from "../limits.js";
import { binding, breakpointSpec } from "../model/breakpoints.js";
import { exceptionMode, stop } from "../model/debug.js";
import { arg, done, operation } from "./operation.js";

const lines = z.array(z.union([z.int().min(1), breakpointSpec])).max(limits.breakpointsPerSource);

const onSession = { target: "session", role: "operator", replayRole: "viewer" } as const;

/** An operation that lets the script run, and gives its next Stop. */
export const moving = {
  ...onSession,
  toolset: "debug",
  effect: "changes",
  input: z.strictObject({
    sessionId: arg.sessionId,
    threadId: arg.threadId,
    timeoutMs: arg.waitTimeoutMs,
  }),
  output: stop,
} as const;

export const debugControlOperations = [
  operation({
    name: "debug_launch",
    summary:
      "Run a script (.ts, .ajs, .apn, .aps, .js) under the debugger and give its first Stop. " +
      "With no breakpoint it stops on entry.",
    role: "operator",
    toolset: "debug",
    effect: "changes",
    target: "bench",
    program: "program",
    files: ["dataFile"],
    input: z.strictObject({
      program: arg.path.describe("A path, or a file_put handle."),
      dataFile: arg.path.optional().describe("The waveform that the script reads."),
      breakpoints: z
        .array(z.strictObject({ source: arg.path, lines }))
        .max(100)
        .optional(),
      stopOnEntry: z.boolean().optional(),
      bench: arg.bench,
      engine: z.string().max(100).optional().describe("virtual, com, or an adapter's name."),
      generated: arg.path.optional().describe("The .ajs built from a .ts program."),
      sourceMap: arg.path.optional(),
      oscilloscopePath: arg.path.optional(),
      adapterArguments: z.record(z.string(), z.unknown()).optional(),
      recordSteps: z.boolean().default(false).describe("Record every statement, for replay."),
      timeoutMs: arg.waitTimeoutMs,
    }),
    output: stop,
  }),
  operation({
    ...onSession,
    name: "debug_disconnect",
    summary: "End the session. Its output and recording stay readable.",
    toolset: "debug",
    effect: "destroys",
    input: z.strictObject({ sessionId: arg.sessionId }),
    output: stop,
  }),
  operation({
    ...onSession,
    name: "debug_set_breakpoints",
    summary: "Replace your breakpoints in one file; [] clears them. Works before a launch too.",
    toolset: "debug",
    effect: "changes",
    input: z.strictObject({ source: arg.path, lines, sessionId: arg.sessionId }),
    output: z.object({ breakpoints: z.array(binding) }),
  }),
  operation({
    ...onSession,
    name: "debug_set_exception_breakpoints",
    summary: "Choose which exceptions stop the script. At first, the uncaught ones do.",
    toolset: "debug",
    effect: "changes",
    input: z.strictObject({ mode: exceptionMode, sessionId: arg.sessionId }),
    output: done,
  }),
  operation({
    ...moving,
    name: "debug_continue",
    summary: "Run until a breakpoint, a dialog or the end.",
  }),
  operation({
    ...moving,
    name: "debug_step_over",
    summary: "Run one line; give stack and locals.",
  }),
  operation({ ...moving, name: "debug_step_into", summary: "Step into the call on this line." }),
  operation({ ...moving, name: "debug_step_out", summary: "Run until this function returns." }),
  operation({ ...moving, name: "debug_pause", summary: "Stop a running script where it is." }),
  operation({
    ...moving,
    name: "debug_wait_for_paused",
    summary: "Wait for the next Stop without resuming, as after answering a dialog.",
    role: "viewer",
    effect: "reads",
  }),
  operation({
    name: "debug_custom_request",
    summary: "Send a debug adapter a request of its own, and give its answer.",
    role: "operator",
    toolset: "debug",
    effect: "changes",
    target: "session",
    takesMs: timeouts.waitMs,
    input: z.strictObject({
      command: z.string().min(1).max(200),
      arguments: z.record(z.string(), z.unknown()).optional(),
      sessionId: arg.sessionId,
    }),
    output: z.object({ body: z.unknown().optional() }),
  }),
] as const;
