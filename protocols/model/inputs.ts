// A run on the virtual engine is a function of its script, its waveform, its seed, its clock
// readings and the inputs below. With those it can be run again, to any point.
import { z } from "zod";
import { benchBreakpoint } from "./breakpoints.js";
import { moment } from "./debug.js";

/** Readings of the clock, each as [milliseconds, how many times in a row it was read]. */
export const clockRuns = z.array(z.tuple([z.number(), z.int()]));
export type ClockRuns = z.infer<typeof clockRuns>;

const page = { start: z.int(), count: z.int() };

/** What a debugger may ask of a stopped script. `frame` counts from the top, which is 0. */
export const inspection = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("scopes"), frame: z.int() }),
  z.object({ kind: z.literal("variables"), variablesReference: z.int(), ...page }),
  z.object({
    kind: z.literal("evaluate"),
    frame: z.int(),
    expression: z.string(),
    context: z.enum(["watch", "hover", "repl"]),
    timeoutMs: z.int(),
  }),
  z.object({
    kind: z.literal("setVariable"),
    variablesReference: z.int(),
    name: z.string(),
    value: z.string(),
  }),
]);
export type Inspection = z.infer<typeof inspection>;

export const runInput = z.discriminatedUnion("kind", [
  /** The answer to the next form or prompt. */
  z.object({
    kind: z.literal("answer"),
    button: z.int(),
    fields: z.array(z.object({ label: z.string(), text: z.string() })),
  }),
  /** The time zone, once the script has made a Date. */
  z.object({ kind: z.literal("zone"), name: z.string().max(100) }),
  /** The timers that fired next, each as [its id, how many times in a row]. */
  z.object({ kind: z.literal("timers"), fired: z.array(z.tuple([z.int(), z.int()])) }),
  /** The conditions and log messages that run after this point. They may have side effects. */
  z.object({
    kind: z.literal("conditions"),
    point: z.int(),
    breakpoints: z.array(benchBreakpoint),
  }),
  /** A change that a debugger made, after the inspections that gave it its references. */
  z.object({
    kind: z.literal("change"),
    at: moment,
    /** It was made within the statement: just after a watched write, or at no repeatable place. */
    within: z.enum(["write", "unknown"]).optional(),
    /** After a write: the point at which the running call began. */
    call: z.int().optional(),
    /** What the clock read. */
    ms: z.number(),
    firstReference: z.int(),
    inspections: z.array(inspection),
  }),
]);
export type RunInput = z.infer<typeof runInput>;

/** What a run was given, and what it was seen to do, against which a re-run is checked. */
export const runHistory = z.object({
  clock: clockRuns,
  inputs: z.array(runInput),
  /** [point, line, column] of live stops, in the script's own lines. */
  stops: z.array(z.tuple([z.int(), z.int(), z.int()])),
  /** [point, digest] of what was printed on stdout. A long run has only some of its entries here. */
  output: z.array(z.tuple([z.int(), z.int()])),
  /** The last point that is known to have been reached. */
  lastPoint: z.int(),
  /** Present if the script ended by itself, at `lastPoint`. */
  ending: z.enum(["exited", "exception"]).optional(),
});
export type RunHistory = z.infer<typeof runHistory>;
