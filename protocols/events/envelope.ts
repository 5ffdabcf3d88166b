import { z } from "zod";

/** What each stored event carries beside its type and data. This format is permanent. */
export const envelope = z.object({
  v: z.int(),
  subject: z.string(),
  /** Counts from 1 within the subject. */
  seq: z.int(),
  /** SHA-256, in hex, of the subject's previous stored bytes; null for its first event. */
  prev: z.string().nullable(),
  at: z.string(),
  /** A user, a bench, or "broker". */
  actor: z.string(),
  /** The user's client, as user/label. */
  client: z.string().optional(),
  /** The bench's report that this came from, by which a resent one is known. */
  report: z.object({ boot: z.string(), n: z.int() }).optional(),
});
export type Envelope = z.infer<typeof envelope>;

export const anyEvent = envelope.extend({ type: z.string(), data: z.unknown() });

export interface EventBody {
  type: string;
  data: unknown;
}

export type Author = Pick<Envelope, "actor" | "client" | "report">;
export type Draft<E extends EventBody = EventBody> = E & Author;
export type Logged<E extends EventBody = EventBody> = E & Envelope;

/** The union `{ type, data }` of a table from event types to their data's schemas. */
export type EventsOf<Table extends Record<string, z.ZodType>> = {
  [T in keyof Table & string]: { type: T; data: z.infer<Table[T]> };
}[keyof Table & string];

export type DataOf<E extends EventBody, T extends E["type"]> = Extract<E, { type: T }>["data"];
