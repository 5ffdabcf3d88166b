import { z } from "zod";
import { benchBreakpoint } from "./breakpoints.js";
import { exceptionMode, resumeMode } from "./debug.js";
import { fileRef, programBundle } from "./files.js";
import { witnessSettings } from "./witness.js";

/** Readings of the clock, each as [milliseconds, how many times in a row it was read]. */
export const clockRuns = z.array(z.tuple([z.number(), z.int()]));
export type ClockRuns = z.infer<typeof clockRuns>;

export const launchSpec = z.object({
  engine: z.string(),
  /** As the user wrote it. With no `bundle`, it is a path on the bench. */
  program: z.string(),
  bundle: programBundle.optional(),
  dataFile: fileRef.optional(),
  oscilloscopePath: z.string().optional(),
  adapterArguments: z.record(z.string(), z.unknown()).optional(),
  stopOnEntry: z.boolean(),
  recordSteps: z.boolean(),
  /** Of Math.random, where the engine controls it. */
  seed: z.int(),
  /** Readings to give the script in place of the real clock, to repeat a recorded run. */
  clock: clockRuns.optional(),
  /** Has the virtual engine report whole values and all effects, for a comparison. */
  witness: witnessSettings.optional(),
});
export type LaunchSpec = z.infer<typeof launchSpec>;

const threadId = z.int().optional();
const page = { start: z.int(), count: z.int() };
const configuration = { breakpoints: z.array(benchBreakpoint), exceptions: exceptionMode };

/** What the broker asks of one session. */
export const sessionCommand = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("launch") }),
  /** Every client's breakpoints, replacing all earlier ones. */
  z.object({ kind: z.literal("configure"), ...configuration }),
  z.object({ kind: z.literal("resume"), mode: resumeMode, threadId }),
  z.object({ kind: z.literal("pause"), threadId }),
  z.object({ kind: z.literal("disconnect") }),
  z.object({ kind: z.literal("threads") }),
  z.object({ kind: z.literal("stackTrace"), threadId, ...page }),
  z.object({ kind: z.literal("scopes"), frameId: z.int() }),
  z.object({ kind: z.literal("variables"), variablesReference: z.int(), ...page }),
  z.object({
    kind: z.literal("evaluate"),
    expression: z.string(),
    frameId: z.int().optional(),
    context: z.enum(["watch", "hover", "repl"]),
    timeoutMs: z.int(),
  }),
  z.object({
    kind: z.literal("setVariable"),
    variablesReference: z.int(),
    name: z.string(),
    value: z.string(),
  }),
  z.object({ kind: z.literal("source"), source: z.string() }),
  z.object({ kind: z.literal("custom"), command: z.string(), arguments: z.unknown().optional() }),
]);
export type SessionCommand = z.infer<typeof sessionCommand>;
export type CommandOf<K extends SessionCommand["kind"]> = Extract<SessionCommand, { kind: K }>;

export const launchRequest = launchSpec.extend(configuration);
export type LaunchRequest = z.infer<typeof launchRequest>;
