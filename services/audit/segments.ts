// Reading the files of an audit copy.
import { createReadStream } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { MiB } from "../../protocols/limits.js";
import { NEWLINE } from "./format.js";

export interface Segment {
  path: string;
  /** No event in it is before this position. */
  firstPosition: number;
  /** When it was begun, and so when all in earlier segments had happened. */
  begunMs: number;
}

const NAME = /^(\d{12,})-(\d{4}-\d\d-\d\d)\.jsonl$/;
const DAY_MS = 86_400_000;
/** Twice the largest message, which base64 makes a third larger. A longer line is damage. */
const LINE_BYTES = 16 * MiB;

export const segmentName = (firstPosition: number, now: Date): string =>
  `${String(firstPosition).padStart(12, "0")}-${now.toISOString().slice(0, 10)}.jsonl`;

export async function listSegments(folder: string): Promise<Segment[]> {
  return (await readdir(folder)).sort().flatMap((name) => {
    const [, position, day = ""] = NAME.exec(name) ?? [];
    if (position === undefined) return [];
    const begunMs = Date.parse(day) + DAY_MS;
    return { path: join(folder, name), firstPosition: Number(position), begunMs };
  });
}

/** Lines with their newlines, as many at a time as one read gives. The last may have none. */
export async function* linesOf(segments: readonly Segment[]): AsyncGenerator<Buffer[]> {
  for (const { path } of segments) {
    let rest: Buffer = Buffer.alloc(0);
    for await (const chunk of createReadStream(path, { highWaterMark: MiB / 4 })) {
      const bytes = Buffer.concat([rest, chunk as Buffer]);
      const lines: Buffer[] = [];
      let start = 0;
      for (let end; (end = bytes.indexOf(NEWLINE, Math.max(start, rest.length)) + 1); start = end) {
        lines.push(bytes.subarray(start, end));
      }
      rest = bytes.subarray(start);
      if (rest.length > LINE_BYTES) [lines[lines.length], rest] = [rest, Buffer.alloc(0)];
      yield lines;
    }
    if (rest.length > 0) yield [rest];
  }
}
