import { z } from "zod";

/** `code` is any string here, so that an older client still reads a newer broker's errors. */
export const wireError = z.object({ code: z.string(), message: z.string(), remedy: z.string() });
export type WireError = z.infer<typeof wireError>;
