// A profile says which of a COM server's members do what the engine needs. docs/com.md explains it.
import { z } from "zod";
import type { Capability } from "../../../protocols/engine-requests.js";
import { exceptionMode } from "../../../protocols/model/debug.js";
import { variantTypes, type TypeName } from "../../addon/variants.js";
import { comClass } from "./settings.js";

const place = ["id", "source", "line", "column"] as const;

/** Each call, with the values that its arguments may name as `$value`. */
export const callValues = {
  launch: ["program", "dataFile", "stopOnEntry"],
  continue: [],
  stepOver: [],
  stepInto: [],
  stepOut: [],
  pause: [],
  stop: [],
  addBreakpoint: [...place, "condition", "hitCondition", "logMessage"],
  removeBreakpoint: place,
  clearBreakpoints: ["source"],
  setExceptionMode: ["mode"],
  stack: [],
  scopes: ["frame"],
  locals: ["frame"],
  children: ["handle", "start", "count"],
  evaluate: ["expression", "frame", "timeoutMs"],
  setVariable: ["handle", "name", "value"],
  openFile: ["dataFile"],
} as const;
export type CallName = keyof typeof callValues;

/** What a stopped event may carry of the top frame, each of which spares a call at every step. */
export const stopTables = ["stack", "scopes", "locals"] as const;

/** Each event, with what its arguments may be. */
export const eventValues = {
  stopped: ["reason", "source", "line", "column", "exceptionName", "message", ...stopTables],
  output: ["text", "category"],
  breakpointBound: ["id", "line", "column", "verified", "message"],
  ended: ["reason", "exitCode", "message"],
} as const;
export type EventName = keyof typeof eventValues;

const member = z.union([z.string().min(1), z.int32()], "must be a name or a DISPID");
const typeName = z.enum(Object.keys(variantTypes).flatMap((t) => [t, `${t}[]`]) as TypeName[]);

/** What a return value, or an argument passed by reference, comes back with. */
const answerPart = z.enum(["result", "total", "ignored"]);

function callOf(values: readonly string[]) {
  const names = values.map((value) => `$${value}`);
  const plain = z.union([z.string(), z.number(), z.boolean(), z.null()]);
  const argument = z
    .union([
      plain,
      z.strictObject({ value: plain, type: typeName }),
      z.strictObject({ out: answerPart, type: typeName }),
    ])
    .refine((given) => [undefined, ...names].includes(placeholderIn(given)), {
      error: `this call can pass ${names.join(", ") || "only constants"}`,
    });
  return z.strictObject({
    member,
    on: z.enum(["debugger", "application"]).default("debugger"),
    arguments: z.array(argument).default([]),
    returns: answerPart.default("result"),
    /** The call returns only when the script next stops. A launch always may. */
    blocks: z.boolean().default(false),
    /** The call returns the value itself, in place of a row in the format of `variables`. */
    plain: z.boolean().default(false),
  });
}
export type Call = z.output<ReturnType<typeof callOf>>;

const eventOf = (values: readonly string[]) =>
  z.strictObject({ member, arguments: z.array(z.enum(values).nullable()).default([]) });

function formatOf<const F extends string>(required: F[], optional: F[]) {
  const key = z.union([z.string(), z.int().min(0)]);
  const fields = z.strictObject({
    ...Object.fromEntries(required.map((name) => [name, key])),
    ...Object.fromEntries(optional.map((name) => [name, key.optional()])),
  }) as unknown as z.ZodType<Partial<Record<F, string | number>>>;
  const charset = z.enum(["utf-8", "utf-16le", "windows-1251"]).default("utf-8");
  return z.discriminatedUnion("encoding", [
    z.strictObject({ encoding: z.literal(["rows", "objects"]), fields }),
    z.strictObject({ encoding: z.literal("json"), fields, charset }),
    z.strictObject({
      encoding: z.literal("text"),
      fields,
      charset,
      separator: z.string().min(1).default("\t"),
    }),
    z.strictObject({ encoding: z.literal("module"), fields, module: z.string().min(1) }),
  ]);
}
export type Format<F extends string = string> = z.output<ReturnType<typeof formatOf<F>>>;

function someOf<K extends string, S extends z.ZodType>(
  table: Record<K, readonly string[]>,
  schemaOf: (values: readonly string[]) => S,
): z.ZodType<Partial<Record<K, z.output<S>>>> {
  const entries = Object.entries<readonly string[]>(table);
  const shape = Object.fromEntries(entries.map(([name, of]) => [name, schemaOf(of).optional()]));
  return z.strictObject(shape).prefault({}) as unknown as z.ZodType<
    Partial<Record<K, z.output<S>>>
  >;
}

/** From the host's value, as text, to our word. A host that uses our words needs no table. */
const meanings = (ours: string[]) =>
  z
    .record(z.string(), z.enum(ours))
    .prefault({})
    .transform((given) => new Map([...ours.map((w) => [w, w] as const), ...Object.entries(given)]));

export const profileSchema = z.strictObject({
  version: z.literal(1),
  name: z.string().min(1),
  host: z
    .strictObject({ program: z.string().optional(), arguments: z.array(z.string()).default([]) })
    .prefault({}),
  classes: z.strictObject({ debugger: comClass, application: comClass.optional() }),
  lineBase: z.literal([0, 1]).optional(),
  columnBase: z.literal([0, 1]).default(1),
  calls: someOf(callValues, callOf),
  events: someOf(eventValues, eventOf),
  formats: z
    .strictObject({
      frames: formatOf(["name", "line"], ["column", "source", "handle"]).optional(),
      scopes: formatOf(["name", "handle"], []).optional(),
      variables: formatOf(["name", "value"], ["type", "handle", "length"]).optional(),
    })
    .prefault({}),
  values: z
    .strictObject({
      stopReasons: meanings(["entry", "breakpoint", "step", "pause", "exception"]),
      endReasons: meanings(["exited", "exception", "killed", "failed"]),
      categories: meanings(["stdout", "stderr", "console"]),
      exceptionModes: z.partialRecord(exceptionMode, z.union([z.string(), z.int()])).default({}),
    })
    .prefault({}),
});
export type Profile = z.output<typeof profileSchema>;

function placeholderIn(argument: unknown): string | undefined {
  const isTyped = typeof argument === "object" && argument !== null && "value" in argument;
  const value = isTyped ? argument.value : argument;
  return typeof value === "string" && value.startsWith("$") ? value : undefined;
}

export const passes = (call: Call | undefined, value: string): boolean =>
  call?.arguments.some((argument) => placeholderIn(argument) === `$${value}`) ?? false;

/** What a profile must still say before a script can be debugged with it. */
export function missingFrom({ calls, events, formats, lineBase }: Profile): string[] {
  const stopGives = (value: string): unknown => events.stopped?.arguments.includes(value);
  const hasStack = calls.stack !== undefined || stopGives("stack");
  const needs: Record<string, unknown> = {
    lineBase: lineBase !== undefined,
    "calls.launch with $program": passes(calls.launch, "program"),
    "calls.continue": calls.continue,
    "calls.stop": calls.stop,
    "calls.addBreakpoint with $line": passes(calls.addBreakpoint, "line"),
    "calls.removeBreakpoint or calls.clearBreakpoints":
      calls.removeBreakpoint ?? calls.clearBreakpoints,
    "events.stopped": events.stopped,
    "events.ended": events.ended,
    "calls.stack, or a stack or line in events.stopped": hasStack || stopGives("line"),
    "calls.children, for calls.scopes": !calls.scopes || calls.children,
    "formats.frames": !hasStack || formats.frames,
    "formats.scopes": !calls.scopes || formats.scopes,
    "formats.variables":
      !(calls.locals || calls.children || stopGives("locals") || calls.evaluate?.plain === false) ||
      formats.variables,
  };
  return Object.keys(needs).filter((need) => !needs[need]);
}

export function capabilitiesOf({ calls }: Profile): Capability[] {
  const has: Partial<Record<Capability, unknown>> = {
    pause: calls.pause,
    evaluate: calls.evaluate,
    setVariable: calls.setVariable,
    conditionalBreakpoints: passes(calls.addBreakpoint, "condition"),
    hitBreakpoints: passes(calls.addBreakpoint, "hitCondition"),
    logpoints: passes(calls.addBreakpoint, "logMessage"),
    exceptionBreakpoints: calls.setExceptionMode,
    recordSteps: calls.stepInto,
  };
  return (Object.keys(has) as Capability[]).filter((capability) => has[capability]);
}
