import { z } from "zod";

/** What settles a text file that could be read in more than one way. */
export const readOptions = z.object({
  sampleIntervalS: z.number().positive().optional().describe("Overrides the file's."),
  timeColumn: z.int().min(0).optional().describe("From 1; 0 if none."),
  decimal: z.enum([".", ","]).optional().describe("Decimal mark."),
  segment: z.int().min(1).optional().describe("Acquisition, from 1."),
});
export type ReadOptions = z.infer<typeof readOptions>;

/** A part of a waveform: one channel and a span of time. */
export const selection = z.object({
  channel: z.union([z.string(), z.int()]).optional().describe("Name, number or A-B."),
  fromS: z.number().optional().describe("Start time."),
  toS: z.number().optional().describe("End time."),
});
export type Selection = z.infer<typeof selection>;

/** MCP gives a result's `image` to the agent as a picture. */
export const image = z.object({ mimeType: z.string(), data: z.base64() });
