import type { FileHandle } from "node:fs/promises";
import { iconv } from "../../../../protocols/text/iconv.js";
import { MiB } from "../../../../protocols/limits.js";
import { HEAD_BYTES } from "../format.js";
import { Unreadable } from "../problems.js";

const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const CHUNK_BYTES = MiB;

/**
 * A text file as runs of whole lines, each with its line end, in an encoding that extends ASCII.
 * A run is good only until the next is asked for.
 */
export async function* lineRuns(file: FileHandle, encoding: string): AsyncGenerator<Buffer> {
  const wide = encoding === "utf-16" ? iconv().getDecoder(encoding) : undefined;
  // The next chunk is read into one buffer while the other is parsed. The first half of each is
  // room for the line that the chunk before left unfinished.
  let [buffer, spare] = [Buffer.allocUnsafe(2 * CHUNK_BYTES), Buffer.allocUnsafe(2 * CHUNK_BYTES)];
  let [position, rest]: [number, Buffer] = [0, Buffer.alloc(0)];
  let reading = file.read(buffer, CHUNK_BYTES, CHUNK_BYTES, position);
  for (let { bytesRead } = await reading; bytesRead > 0; { bytesRead } = await reading) {
    const chunk = buffer.subarray(CHUNK_BYTES, CHUNK_BYTES + bytesRead);
    const text = wide
      ? Buffer.concat([rest, Buffer.from(wide.write(chunk))])
      : buffer.subarray(
          CHUNK_BYTES - rest.copy(buffer, CHUNK_BYTES - rest.length),
          CHUNK_BYTES + bytesRead,
        );
    [buffer, spare] = [spare, buffer];
    reading = file.read(buffer, CHUNK_BYTES, CHUNK_BYTES, (position += bytesRead));
    // A caller that stops early never waits for this read.
    reading.catch(() => undefined);
    const end = endOfLastLine(text);
    if (end > 0) yield withoutLeadingNuls(text.subarray(0, end));
    rest = text.subarray(end);
    if (rest.length >= CHUNK_BYTES) {
      throw new Unreadable(
        "it has a line of more than 1 MiB.",
        "Give a table with a row for each sample.",
      );
    }
  }
  rest = Buffer.concat([rest, Buffer.from(wide?.end() ?? "")]);
  // Instruments pad a file to a whole block with NULs, or end it with Ctrl-Z.
  const length = 1 + rest.findLastIndex((byte) => byte !== 0 && byte !== 0x1a);
  if (length > 0) yield Buffer.concat([rest.subarray(0, length), Buffer.of(LF)]);
}

/** PicoLog ends each line of its heading with a NUL, after the line end. */
function withoutLeadingNuls(lines: Buffer): Buffer {
  const head = lines.toString("latin1", 0, HEAD_BYTES);
  for (const { index } of head.matchAll(/(?<=[\r\n]"?)\0(?!\0)/g)) lines[index] = SPACE;
  return lines;
}

function endOfLastLine(bytes: Buffer): number {
  const lf = bytes.lastIndexOf(LF);
  // A CR at the very end may be half of a CRLF.
  return 1 + (lf >= 0 ? lf : bytes.subarray(0, -1).lastIndexOf(CR));
}

/** Where the line that holds `at` ends, before its CR or LF. */
export function lineEnd(bytes: Buffer, at: number): number {
  while (at < bytes.length && bytes[at] !== LF && bytes[at] !== CR) at++;
  return at;
}

export const nextLine = (bytes: Buffer, end: number): number =>
  end + (bytes[end] === CR && bytes[end + 1] === LF ? 2 : 1);
