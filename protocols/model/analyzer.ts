import { z } from "zod";

/** A number that JSON cannot hold (NaN, undefined) is null. */
const sample = z.number().nullable();

/** One thing that a script did through Host, other than writing report text. */
export const analyzerUpdate = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("marker"),
    position: z.number(),
    label: z.string(),
    point: z.int().optional(),
  }),
  z.object({ kind: z.literal("status"), text: z.string() }),
  z.object({ kind: z.literal("show-report") }),
  z.object({
    kind: z.literal("progress"),
    caption: z.string(),
    step: z.number(),
    total: z.number(),
    visible: z.boolean(),
  }),
  z.object({
    kind: z.literal("series"),
    series: z.int(),
    name: z.string(),
    axis: z.string(),
    colour: sample,
  }),
  z.object({
    kind: z.literal("points"),
    series: z.int(),
    x: z.array(sample),
    y: z.array(sample),
    colours: z.array(sample).optional(),
  }),
  z.object({ kind: z.literal("limits"), series: z.int(), min: sample, max: sample }),
  z.object({ kind: z.literal("scale"), series: z.int(), value: sample, colour: sample }),
  z.object({ kind: z.literal("view"), view: z.int(), title: z.string(), viewKind: z.number() }),
  /** Puts a series in a view, or restyles one that is there. */
  z.object({
    kind: z.literal("plot"),
    view: z.int(),
    series: z.int(),
    lineType: sample.optional(),
    colour: sample.optional(),
    area: z.boolean().optional(),
    hidden: z.boolean().optional(),
  }),
  z.object({ kind: z.literal("update"), view: z.int() }),
]);
export type AnalyzerUpdate = z.infer<typeof analyzerUpdate>;
