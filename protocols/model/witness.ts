// A log holds previews of values, and only the effects that someone can be shown. A witnessed run
// on the virtual engine also reports all of both, so that two runs can be compared whole.
import { z } from "zod";

export const witnessSettings = z.object({
  /** How much of each fact's text is reported. Its digest covers all of it. */
  keptChars: z.int(),
  /** With exception breakpoints off, exceptions are counted this far, as each one costs a pause. */
  countedExceptions: z.int(),
});
export type WitnessSettings = z.infer<typeof witnessSettings>;

/** One whole value, at a stop or at the end; one kind of effect, over the run; or how it ended. */
export const witnessedFact = z.object({
  kind: z.enum(["value", "output", "ending"]),
  /** Tells apart values of one name, such as those of two frames. */
  scope: z.string(),
  name: z.string(),
  /** The SHA-256 of its text. */
  digest: z.string(),
  /** Only the start of the text was reported. */
  isCut: z.boolean().optional(),
});
export type WitnessedFact = z.infer<typeof witnessedFact>;

export const witnessed = z.object({
  /** A text comes once in a run, in pieces, before the first fact that has its digest. */
  texts: z.array(z.object({ digest: z.string(), piece: z.string() })),
  facts: z.array(witnessedFact),
  /** How many exceptions were thrown since the last of these events, caught or not. */
  exceptions: z.int(),
});
export type Witnessed = z.infer<typeof witnessed>;
