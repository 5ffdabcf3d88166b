import { z } from "zod";
import { fileHandle } from "../ids.js";
import { timeouts } from "../limits.js";
import { image, readOptions, selection } from "../model/signals.js";
import { arg, operation } from "./operation.js";

const onData = {
  role: "viewer",
  effect: "reads",
  target: "lab",
  toolset: "data",
  files: ["dataFile"],
  takesMs: timeouts.launchMs,
} as const;

const taking = <Shape extends z.ZodRawShape>(more: Shape) =>
  z.strictObject({ dataFile: arg.path, ...selection.shape, ...more, ...readOptions.shape });

const value = z.number().nullable();
const channel = { name: z.string(), unit: z.string() };
/** What the reader assumed or left out. */
const notes = z.array(z.string()).optional();
/** Why each null is null. */
const reasons = z.record(z.string(), z.string()).optional();
const span = { sampleCount: z.int(), sampleIntervalS: z.number(), startTimeS: z.number(), notes };
const paged = { nextCursor: z.int(), hasMore: z.boolean() };

const measurements = z.object({
  ...channel,
  min: value,
  max: value,
  mean: value,
  rms: value,
  peakToPeak: value,
  frequencyHz: value,
  periodS: value,
  dutyPercent: value,
  riseTimeS: value,
  fallTimeS: value,
  overshootPercent: value,
  /** Samples that are missing or over range, and so in no figure. */
  skipped: z.int().optional(),
  reasons,
});
export type Measurements = z.infer<typeof measurements>;

export const windowName = z.enum(["hann", "flattop", "blackman", "rectangular"]);
export type WindowName = z.infer<typeof windowName>;

export const dataOperations = [
  operation({
    ...onData,
    name: "data_measure",
    summary: "Measure a waveform (CSV, WAV or capture): levels, frequency, duty, edge times.",
    input: taking({}),
    output: z.object({ ...span, channels: z.array(measurements) }),
  }),
  operation({
    ...onData,
    name: "data_read",
    summary: "A page of samples, or with `buckets` the whole span as min/max pairs.",
    input: taking({
      buckets: z.int().min(1).max(4000).optional(),
      positions: z
        .array(z.number())
        .max(500)
        .optional()
        .describe("Only these samples, such as markers'."),
      cursor: arg.cursor,
      limit: z.int().min(1).max(10_000).default(200),
    }),
    output: z.object({
      ...span,
      ...paged,
      /** Of each sample, or of each bucket's first. */
      timesS: z.array(z.number()),
      /** A sample's time cannot be worked out from sampleIntervalS. */
      uneven: z.literal(true).optional(),
      channels: z.array(
        z.object({
          ...channel,
          values: z.array(value).optional(),
          min: z.array(value).optional(),
          max: z.array(value).optional(),
        }),
      ),
    }),
  }),
  operation({
    ...onData,
    name: "data_spectrum",
    summary: "A channel's spectral peaks (peak amplitudes) and THD.",
    input: taking({
      window: windowName.default("hann"),
      peaks: z.int().min(1).max(100).default(5),
      buckets: z.int().min(1).max(4000).optional(),
    }),
    output: z.object({
      ...span,
      ...channel,
      window: windowName,
      resolutionHz: z.number(),
      dc: z.number(),
      peaks: z.array(z.object({ frequencyHz: z.number(), amplitude: z.number() })),
      thdPercent: value,
      /** With `buckets`: the greatest amplitude in each of that many bands. */
      bands: z
        .object({ frequenciesHz: z.array(z.number()), amplitudes: z.array(z.number()) })
        .optional(),
      reasons,
    }),
  }),
  operation({
    ...onData,
    name: "data_edges",
    summary: "The times at which a channel crosses a level.",
    input: taking({
      level: z.number().optional(),
      hysteresis: z.number().min(0).optional(),
      slope: z.enum(["rising", "falling"]).optional(),
      cursor: arg.cursor,
      limit: z.int().min(1).max(5000).default(100),
    }),
    output: z.object({
      ...channel,
      ...paged,
      level: z.number(),
      hysteresis: z.number(),
      total: z.int(),
      edges: z.array(z.object({ timeS: z.number(), slope: z.enum(["rising", "falling"]) })),
      notes,
    }),
  }),
  operation({
    ...onData,
    name: "data_plot",
    summary: "Plot a waveform as a PNG.",
    input: taking({}),
    output: z.object({ ...span, image }),
  }),
  operation({
    ...onData,
    name: "data_export",
    summary: "Store a waveform, or a part of one, as plain CSV, and give its handle.",
    role: "operator",
    input: taking({}),
    output: z.object({ ...span, dataFile: fileHandle }),
  }),
] as const;
