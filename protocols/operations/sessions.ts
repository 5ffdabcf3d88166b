import { z } from "zod";
import { anyEvent } from "../events/envelope.js";
import * as ids from "../ids.js";
import { binding, breakpointSpec } from "../model/breakpoints.js";
import { engineInfo } from "../model/bench.js";
import { capability, sessionState, stop } from "../model/debug.js";
import { fileInfo, fileRef } from "../model/files.js";
import { arg, done, operation } from "./operation.js";

export const sessionSummary = z.object({
  sessionId: z.string(),
  bench: z.string(),
  state: sessionState,
  program: z.string(),
  controller: z.string().nullable(),
  engine: z.string(),
  owner: z.string(),
  startedAt: z.string(),
  endedAt: z.string().optional(),
  reason: z.string().optional(),
});
export type SessionSummary = z.infer<typeof sessionSummary>;

export const eventQuery = {
  cursor: arg.cursor.describe("Give events after this seq."),
  types: z.array(z.string()).optional(),
  limit: z.int().min(1).max(10_000).default(100),
};

export const eventPage = z.object({
  events: z.array(
    anyEvent.pick({ seq: true, at: true, actor: true, client: true, type: true, data: true }),
  ),
  nextCursor: z.int(),
  hasMore: z.boolean(),
});
export type EventPage = z.infer<typeof eventPage>;

const reading = { role: "viewer", effect: "reads" } as const;

export const sessionOperations = [
  operation({
    ...reading,
    name: "session_list",
    summary: "Live and past sessions, newest first.",
    toolset: "session",
    target: "lab",
    input: z.strictObject({
      bench: arg.bench,
      state: sessionState.optional(),
      search: z.string().max(200).optional(),
      cursor: z.string().max(40).optional(),
      limit: z.int().min(1).max(200).default(20),
    }),
    output: z.object({
      sessions: z.array(sessionSummary),
      nextCursor: z.string().optional(),
      hasMore: z.boolean(),
    }),
  }),
  operation({
    name: "session_attach",
    summary:
      "Make a session your default and give its Stop. control: true takes control, false hands it back.",
    role: "viewer",
    toolset: "session",
    effect: "changes",
    target: "session",
    input: z.strictObject({ sessionId: ids.sessionId, control: z.boolean().optional() }),
    output: stop.extend({ controller: z.string().nullable() }),
  }),
  operation({
    name: "session_detach",
    summary: "Leave a session running: take out your breakpoints and hand back control.",
    role: "viewer",
    effect: "changes",
    target: "session",
    input: z.strictObject({ sessionId: arg.sessionId }),
    output: done,
  }),
  operation({
    ...reading,
    name: "session_describe",
    summary: "A session's engine, files and breakpoints, and how long its log is.",
    target: "session",
    input: z.strictObject({ sessionId: arg.sessionId }),
    output: sessionSummary.extend({
      /** In a replay: the session that was recorded. */
      replayOf: z.string().optional(),
      engineKind: engineInfo.shape.kind,
      capabilities: z.array(capability),
      /** The file that the bench runs. */
      script: z.string(),
      sources: z.array(z.string()),
      dataFile: fileRef.optional(),
      breakpoints: z.array(
        binding.extend({ owner: z.string(), source: z.string(), spec: breakpointSpec }),
      ),
      lastSeq: z.int(),
    }),
  }),
  operation({
    ...reading,
    name: "session_events",
    summary: "A session's log: every command, stop and output, with who caused it.",
    toolset: "session",
    target: "session",
    input: z.strictObject({ sessionId: arg.sessionId, ...eventQuery }),
    output: eventPage,
  }),
  operation({
    ...reading,
    name: "session_watch",
    summary: "Have a session's new events pushed to you for the next few seconds.",
    target: "session",
    input: z.strictObject({ sessionId: ids.sessionId }),
    output: z.object({ lastSeq: z.int() }),
  }),
  operation({
    name: "file_put",
    summary: "Store a file, and get a handle to use as program, generated or dataFile.",
    role: "viewer",
    toolset: "session",
    effect: "changes",
    target: "lab",
    input: z.strictObject({
      name: z.string().min(1).max(255).describe("With its extension."),
      content: z.string(),
      encoding: z.enum(["utf8", "base64"]).default("utf8"),
    }),
    output: fileInfo.omit({ hash: true }).extend({ handle: ids.fileHandle }),
  }),
] as const;
