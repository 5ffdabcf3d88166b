import { z } from "zod";
import * as ids from "../ids.js";
import { timeouts } from "../limits.js";
import {
  acquisitionAction,
  acquisitionState,
  channelNumber,
  settings,
  settingsChange,
} from "../model/instruments.js";
import { searchState, until } from "../model/search.js";
import { image } from "../model/signals.js";
import { measurements } from "./data.js";
import { arg, operation } from "./operation.js";

const onDevice = { target: "worker", toolset: "device", takesMs: timeouts.waitMs } as const;
const reading = { ...onDevice, role: "viewer", effect: "reads" } as const;
const changing = { ...onDevice, role: "operator", effect: "changes" } as const;

const which = {
  bench: arg.bench,
  instrument: ids.name.optional().describe("Name, if several."),
};
const answering = { instrument: z.string(), simulated: z.boolean() };
const settingValue = z.union([z.string(), z.number(), z.boolean()]);

/** Each setting that the instrument holds at another value than was asked for. */
const adjusted = z.array(
  z.object({ setting: z.string(), asked: settingValue, took: settingValue.nullable() }),
);
const channels = z.array(channelNumber).min(1).optional();
const notes = z.array(z.string()).optional();
/** The instrument's latest search, if it has had one. */
const search = { until: searchState.optional() };

/** A deep capture has no frequency and no duty. */
export const mainMeasurements = measurements
  .pick({ name: true, unit: true, min: true, max: true, mean: true, rms: true, peakToPeak: true })
  .extend(measurements.pick({ frequencyHz: true, dutyPercent: true }).partial().shape);
export type MainMeasurements = z.infer<typeof mainMeasurements>;

const storedCapture = z.object({
  dataFile: ids.fileHandle,
  sampleCount: z.int(),
  sampleIntervalS: z.number(),
  startTimeS: z.number(),
  channels: z.array(z.string()),
  measurements: z.array(mainMeasurements),
  notes,
});
export type StoredCapture = z.infer<typeof storedCapture>;

export const deviceOperations = [
  operation({
    ...reading,
    name: "device_status",
    summary: "Read a scope's identity, state and settings.",
    input: z.strictObject(which),
    output: z.object({
      ...answering,
      identity: z.string(),
      dialect: z.string(),
      readOnly: z.boolean(),
      state: acquisitionState,
      settings,
      ...search,
    }),
  }),
  operation({
    ...changing,
    name: "device_configure",
    summary: "Change a scope's settings, and give those that it took.",
    input: z.strictObject({ ...settingsChange.shape, ...which }),
    output: z.object({
      ...answering,
      settings,
      adjusted,
    }),
  }),
  operation({
    ...changing,
    name: "device_acquisition",
    summary: "Run, stop or arm a scope, or force a trigger.",
    input: z.strictObject({
      action: acquisitionAction.describe("single arms it; stop cancels an until."),
      ...which,
    }),
    output: z.object({ ...answering, state: acquisitionState, ...search }),
  }),
  operation({
    ...changing,
    name: "device_autoscale",
    summary: "Find a scope's scales, offsets, timebase and trigger from its signals.",
    takesMs: timeouts.longestWaitMs,
    input: z.strictObject({ channels: channels.describe("Default: all."), ...which }),
    output: z.object({
      ...answering,
      /** False if no channel has a signal, and then the settings are as they were. */
      found: z.boolean(),
      channels: z.array(
        z.object({
          channel: channelNumber,
          signal: z.enum(["varying", "steady", "none"]),
          min: z.number(),
          max: z.number(),
        }),
      ),
      settings,
      notes,
    }),
  }),
  operation({
    ...changing,
    name: "device_capture",
    files: ["until.reference"],
    stores: "dataFile",
    summary: "Capture a waveform from a scope, measure it, and store it as a dataFile.",
    takesMs: timeouts.longestWaitMs,
    input: z.strictObject({
      channels: channels.describe("Default: all that are on."),
      mode: z
        .enum(["single", "force", "current"])
        .default("single")
        .describe("Await a trigger, force one, or take the last record."),
      name: z.string().trim().min(1).max(100).optional().describe("Its name in data_list."),
      note: z.string().max(1000).optional().describe("Kept with it."),
      // An open object in the tool list, where device_configure has the whole schema already.
      settings: z
        .looseObject({})
        .pipe(settingsChange)
        .optional()
        .describe("As for device_configure; applied first."),
      until: until
        .optional()
        .describe(
          "Repeat until a hit, and keep it. Goes on past timeoutMs: repeat the call to wait on.",
        ),
      timeoutMs: arg.waitTimeoutMs,
      ...which,
    }),
    /** A search that has no hit, or none yet, gives no capture. */
    output: z.object({
      ...answering,
      ...storedCapture.partial().shape,
      adjusted: adjusted.optional(),
      ...search,
    }),
  }),
  operation({
    ...reading,
    name: "device_screenshot",
    stores: "file",
    summary: "Take a picture of a scope's screen.",
    input: z.strictObject(which),
    /** `image` is absent when it is too large for a reply; `file` is the stored PNG. */
    output: z.object({ ...answering, file: ids.fileHandle, image: image.optional() }),
  }),
  operation({
    ...changing,
    name: "device_scpi",
    stores: "file",
    summary: "Send one raw SCPI line, if the bench allows it.",
    effect: "changes",
    input: z.strictObject({
      command: z.string().min(1).max(1000).describe("A command or a query."),
      ...which,
    }),
    /** A binary block is stored, and `file` is its handle. */
    output: z.object({
      ...answering,
      reply: z.string().optional(),
      file: ids.fileHandle.optional(),
    }),
  }),
  operation({
    target: "worker",
    role: "operator",
    effect: "changes",
    name: "device_test",
    stores: "transcript",
    summary: "Try each command of a scope's driver on its calibration signal.",
    takesMs: timeouts.longestWaitMs,
    input: z.strictObject({
      channel: channelNumber.default(1).describe("The one on the calibration terminal."),
      ...which,
    }),
    output: z.object({
      ...answering,
      identity: z.string(),
      dialect: z.string(),
      channel: channelNumber,
      checks: z.array(
        z.object({
          name: z.string(),
          outcome: z.enum(["passed", "failed", "skipped"]),
          detail: z.string().optional(),
        }),
      ),
      transcript: ids.fileHandle,
    }),
  }),
] as const;
