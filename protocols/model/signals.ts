import { z } from "zod";

/** What settles a text file that could be read in more than one way. */
export const readOptions = z.object({
  /** Overrides whatever the file says about time. */
  sampleIntervalS: z.number().positive().optional(),
  /** Counts from 1; 0 says that there is none. */
  timeColumn: z.int().min(0).optional(),
  decimal: z.enum([".", ","]).optional(),
  /** Counts from 1, in a file that holds several acquisitions. */
  segment: z.int().min(1).optional(),
});
export type ReadOptions = z.infer<typeof readOptions>;

/** A part of a waveform: one channel, by name or number, and a span of time. */
export const selection = z.object({
  channel: z.union([z.string(), z.int()]).optional(),
  fromS: z.number().optional(),
  toS: z.number().optional(),
});
export type Selection = z.infer<typeof selection>;

/** MCP gives a result's `image` to the agent as a picture. */
export const image = z.object({ mimeType: z.string(), data: z.base64() });
export type Image = z.infer<typeof image>;
