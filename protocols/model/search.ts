// A search is device_capture with `until`: the bench captures again and again, and keeps the hit.
import { z } from "zod";
import { fileHandle } from "../ids.js";
import { timeouts } from "../limits.js";
import { bus } from "./buses.js";
import { selection } from "./signals.js";
import { wireError } from "./wire-error.js";

const measurementName = z.enum([
  ...["min", "max", "mean", "rms", "peakToPeak", "frequencyHz", "periodS", "dutyPercent"],
  ...["riseTimeS", "fallTimeS", "overshootPercent"],
] as const);

/** A capture is a hit if it meets any one of the conditions. */
export const until = z
  .strictObject({
    channel: selection.shape.channel.describe("Default: the first."),
    measure: z
      .string()
      .pipe(measurementName)
      .optional()
      .describe("A figure of data_measure; a hit outside min..max."),
    min: z.number().optional().describe("Of measure."),
    max: z.number().optional().describe("Of measure."),
    narrowerThanS: z.number().positive().optional().describe("A narrower pulse."),
    widerThanS: z.number().positive().optional().describe("A wider pulse."),
    runts: z.boolean().optional().describe("A runt."),
    reference: z.string().optional().describe("A dataFile to depart from."),
    tolerance: z.number().min(0).optional().describe("As for data_compare."),
    protocol: bus.shape.protocol.optional().describe("An error on this bus."),
    options: bus.shape.options.describe("As for data_decode."),
    maxCaptures: z.int().positive().optional().describe("Then give up."),
    maxS: z
      .number()
      .positive()
      .max(timeouts.longestSearchMs / 1000)
      .default(timeouts.searchMs / 1000)
      .describe("Then give up."),
  })
  .refine(
    ({ measure, min, max }) => (measure === undefined) === ((min ?? max) === undefined),
    "give measure together with min, max or both",
  )
  .refine(
    ({ measure, narrowerThanS, widerThanS, runts, reference, protocol }) =>
      [measure, narrowerThanS, widerThanS, runts, reference, protocol].some(Boolean),
    "give measure, narrowerThanS, widerThanS, runts, reference or protocol",
  )
  .refine(({ min = -Infinity, max = Infinity }) => min <= max, "min is above max");
export type Until = z.infer<typeof until>;

const finding = z.object({
  /** What made the capture a hit, as a sentence. */
  found: z.string(),
  /** Where in the capture, if it is at one place. */
  timeS: z.number().optional(),
});
export type Finding = z.infer<typeof finding>;

export const searchState = z.object({
  state: z.enum(["searching", "hit", "gave-up", "cancelled", "failed"]),
  /** All that were taken, the hit among them. */
  captures: z.int(),
  /** Captures that could not be read or judged. */
  skipped: z.int().optional(),
  elapsedS: z.number(),
  ...finding.partial().shape,
  dataFile: fileHandle.optional(),
  /** Why the search failed, or why the last capture was skipped. */
  error: wireError.optional(),
});
export type SearchState = z.infer<typeof searchState>;
