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
import { image } from "../model/signals.js";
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
      /** Each setting that the instrument holds at another value than was asked for. */
      adjusted: z.array(
        z.object({ setting: z.string(), asked: settingValue, took: settingValue.nullable() }),
      ),
    }),
  }),
  operation({
    ...changing,
    name: "device_acquisition",
    summary: "Run, stop or arm a scope, or force a trigger.",
    input: z.strictObject({ action: acquisitionAction.describe("single arms it."), ...which }),
    output: z.object({ ...answering, state: acquisitionState }),
  }),
  operation({
    ...changing,
    name: "device_capture",
    stores: "dataFile",
    summary: "Capture a waveform from a scope, and store it as a dataFile.",
    takesMs: timeouts.longestWaitMs,
    input: z.strictObject({
      channels: z.array(channelNumber).min(1).optional().describe("Default: all that are on."),
      mode: z
        .enum(["single", "force", "current"])
        .default("single")
        .describe("Await a trigger, force one, or take the last record."),
      name: z.string().trim().min(1).max(100).optional().describe("Its name in data_list."),
      note: z.string().max(1000).optional().describe("Kept with it."),
      timeoutMs: arg.waitTimeoutMs,
      ...which,
    }),
    output: z.object({
      ...answering,
      dataFile: ids.fileHandle,
      sampleCount: z.int(),
      sampleIntervalS: z.number(),
      startTimeS: z.number(),
      channels: z.array(z.string()),
      notes: z.array(z.string()).optional(),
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
    effect: "destroys",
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
] as const;
