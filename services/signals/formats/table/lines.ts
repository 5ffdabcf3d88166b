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
  const buffer = Buffer.allocUnsafe(3 * CHUNK_BYTES);
  let [position, held] = [0, 0];
  for (;;) {
    const { bytesRead } = await file.read(buffer, held, CHUNK_BYTES, position);
    if (bytesRead === 0) break;
    position += bytesRead;
    const text = wide?.write(buffer.subarray(held, held + bytesRead));
    const size = held + (text === undefined ? bytesRead : buffer.write(text, held));
    const end = endOfLastLine(buffer.subarray(0, size));
    if (end > 0) yield withoutLeadingNuls(buffer.subarray(0, end));
    held = buffer.copy(buffer, 0, end, size);
    if (held >= CHUNK_BYTES) {
      throw new Unreadable(
        "it has a line of more than 1 MiB.",
        "Give a table with a row for each sample.",
      );
    }
  }
  held += buffer.write(wide?.end() ?? "", held);
  // Instruments pad a file to a whole block with NULs, or end it with Ctrl-Z.
  while (held > 0 && (buffer[held - 1] === 0 || buffer[held - 1] === 0x1a)) held--;
  if (held > 0) yield buffer.fill(LF, held, held + 1).subarray(0, held + 1);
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
