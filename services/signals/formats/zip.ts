// The members of a ZIP file, unpacked a piece at a time.
import type { FileHandle } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { crc32, createInflateRaw, inflateRawSync } from "node:zlib";
import type { Entry } from "yauzl";
import { messageOf } from "../../../protocols/errors.js";
import { KiB, limits } from "../../../protocols/limits.js";
import { batches, readBytes } from "./binary.js";
import { Unreadable } from "./problems.js";

export interface Member {
  size: number;
  /** Refuses a member as soon as it proves larger than it said, and one whose checksum is wrong. */
  pieces(): AsyncGenerator<Buffer>;
}

const PIECE_BYTES = 256 * KiB;
const STORED = 0;

const damaged = (why: string): Unreadable =>
  new Unreadable(`its ZIP archive is damaged or cut short (${why}).`, "Save or copy it again.");

export async function zipMembers(file: FileHandle): Promise<Map<string, Member>> {
  const { fromFdPromise } = await import("yauzl");
  const members = new Map<string, Member>();
  try {
    const zip = await fromFdPromise(file.fd, { autoClose: false });
    if (zip.entryCount > limits.waveformZipMembers)
      throw new Error(`it lists more than ${limits.waveformZipMembers} members`);
    for await (const entry of zip.eachEntry()) {
      const start = async (): Promise<number> =>
        (await zip.readLocalFileHeaderPromise(entry, { minimal: true })).fileDataStart;
      members.set(entry.fileName, {
        size: entry.uncompressedSize,
        pieces: () => checked(entry, unpacked(file, entry, start)),
      });
    }
  } catch (thrown) {
    throw damaged(messageOf(thrown).replace(/\..*/s, ""));
  }
  return members;
}

/** yauzl's own streams inflate 16 KiB at a time, which is several times slower. */
async function* unpacked(
  file: FileHandle,
  entry: Entry,
  start: () => Promise<number>,
): AsyncGenerator<Buffer> {
  const { compressedSize: count, uncompressedSize, compressionMethod } = entry;
  const position = await start();
  async function* packed(): AsyncGenerator<Buffer> {
    for await (const { bytes } of batches(file, { position, count, recordBytes: 1 })) yield bytes;
  }
  if (compressionMethod === STORED) {
    yield* packed();
  } else if (Math.max(count, uncompressedSize) < PIECE_BYTES) {
    // A session may have thousands of small members, and a stream for each costs more than its bytes.
    yield inflateRawSync(await readBytes(file, position, count), { maxOutputLength: PIECE_BYTES });
  } else {
    const source = Readable.from(packed(), { objectMode: false });
    // A failure of either stream reaches the reader through the last.
    yield* pipeline(source, createInflateRaw({ chunkSize: PIECE_BYTES }), () => undefined);
  }
}

async function* checked(entry: Entry, pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let [size, checksum] = [0, 0];
  try {
    for await (const piece of pieces) {
      size += piece.length;
      if (size > entry.uncompressedSize) throw new Error("it is larger than it says");
      checksum = crc32(piece, checksum);
      yield piece;
    }
    if (size < entry.uncompressedSize) throw new Error("it is smaller than it says");
    if (checksum !== entry.crc32) throw new Error("its checksum is wrong");
  } catch (thrown) {
    throw damaged(`${entry.fileName}: ${messageOf(thrown)}`);
  }
}
