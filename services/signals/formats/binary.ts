import type { FileHandle } from "node:fs/promises";
import { MiB } from "../../../protocols/limits.js";

/** Fewer than `length` bytes where the file ends. */
export async function readBytes(
  file: FileHandle,
  position: number,
  length: number,
): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

/** Reads `count` records of one size, a bounded batch at a time. `first` numbers a batch's first. */
export async function* batches(
  file: FileHandle,
  { position, count, recordBytes }: { position: number; count: number; recordBytes: number },
): AsyncGenerator<{ first: number; bytes: Buffer }> {
  const perBatch = Math.ceil(MiB / recordBytes);
  for (let first = 0; first < count; first += perBatch) {
    const length = Math.min(perBatch, count - first) * recordBytes;
    yield { first, bytes: await readBytes(file, position + first * recordBytes, length) };
  }
}
