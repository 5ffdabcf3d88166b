import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { hashOf } from "../events/chain.js";
import type { Files } from "../file-transfer.js";
import { RECORDING_FORMAT, RECORDING_VERSION, type RecordingHeader } from "./format.js";

const NEWLINE = Uint8Array.of(0x0a);
/** Each write to the compressor is a trip to the thread pool, so lines go in bunches. */
const EVENTS_A_WRITE = 200;

export interface RecordingContent {
  sessionId: string;
  /** As stored. */
  events: readonly Uint8Array[];
  fileHandles: readonly string[];
}

export async function writeRecording(
  path: string,
  content: RecordingContent,
  files: Files,
): Promise<void> {
  const { sessionId, events, fileHandles } = content;
  const header: RecordingHeader = {
    format: RECORDING_FORMAT,
    version: RECORDING_VERSION,
    sessionId,
    exportedAt: new Date().toISOString(),
    events: events.length,
    eventBytes: events.reduce((sum, { length }) => sum + length + 1, 0),
    head: hashOf(events.at(-1) ?? new Uint8Array()),
    files: await Promise.all([...new Set(fileHandles)].map((handle) => files.info(handle))),
  };
  async function* parts(): AsyncGenerator<Uint8Array> {
    yield Buffer.from(`${JSON.stringify(header)}\n`);
    for (let at = 0; at < events.length; at += EVENTS_A_WRITE) {
      yield Buffer.concat(
        events.slice(at, at + EVENTS_A_WRITE).flatMap((event) => [event, NEWLINE]),
      );
    }
    for (const { hash } of header.files) yield* files.read(hash);
  }
  await pipeline(parts, createGzip(), createWriteStream(path, { mode: 0o600 }));
}
