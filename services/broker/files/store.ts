// Files by hash, as chunks in a stream. The NATS client's own object store would hash them in
// JavaScript on the broker's event loop (1.3 s for 50 MB), and cannot take an upload whose
// chunks reach different brokers.
import { BrokerError } from "../../../protocols/errors.js";
import {
  chunkCount,
  handleOf,
  notStored,
  type FileChannel,
  type FileRequest,
} from "../../../protocols/file-transfer.js";
import { decode, encode } from "../../../protocols/json.js";
import { checkSize, limits } from "../../../protocols/limits.js";
import type { FileInfo } from "../../../protocols/model/files.js";
import type { Stream } from "../../../protocols/transport/stream.js";

/** Stored once the chunks are known to have the hash. Until then the file does not exist. */
interface Manifest extends FileInfo {
  v: 1;
  /** Where each chunk is in the stream. */
  chunks: number[];
}

const digits = (hash: string): string => hash.slice("sha256:".length);

export const fileSubjects = {
  all: (hash: string): string => `files.${digits(hash)}.>`,
  hashIn: (subject: string): string => `sha256:${subject.split(".")[1]}`,
  manifest: (hash: string): string => `files.${digits(hash)}.manifest`,
  chunk: (hash: string, upload: string, index: number | "*"): string =>
    `files.${digits(hash)}.${upload}.${index}`,
};

const NOTHING = new Uint8Array();

export class FileStore {
  readonly #stream: Stream;

  constructor(stream: Stream) {
    this.#stream = stream;
  }

  readonly serve: FileChannel = async (request, body = NOTHING) => {
    switch (request.do) {
      case "stat":
        return { result: infoOf(await this.#manifest(request.hash)), body: NOTHING };
      case "read":
        return { result: null, body: await this.#read(request) };
      case "write":
        return { result: await this.#write(request, body), body: NOTHING };
      case "commit":
        return { result: await this.#commit(request), body: NOTHING };
      case "rename": {
        const manifest = { ...(await this.#existing(request.hash)), name: request.name };
        return { result: await this.#save(manifest), body: NOTHING };
      }
    }
  };

  async #read({ hash, index }: Extract<FileRequest, { do: "read" }>): Promise<Uint8Array> {
    const position = (await this.#existing(hash)).chunks[index];
    const chunk = position === undefined ? undefined : await this.#stream.at(position);
    if (!chunk) throw notStored(hash);
    return chunk.bytes;
  }

  async #write(request: Extract<FileRequest, { do: "write" }>, body: Uint8Array): Promise<null> {
    const { hash, upload, index } = request;
    checkSize("A chunk", body.length, limits.fileChunkBytes, "Send smaller chunks.");
    const end = index * limits.fileChunkBytes + body.length;
    checkSize("The file", end, limits.dataFileBytes, "Use a smaller file.");
    await this.#stream.put(fileSubjects.chunk(hash, upload, index), body);
    return null;
  }

  async #commit(request: Extract<FileRequest, { do: "commit" }>): Promise<FileInfo | undefined> {
    const { hash, upload, name, size } = request;
    const subjects = fileSubjects.chunk(hash, upload, "*");
    const chunks: number[] = [];
    let received = 0;
    const uploaded = async function* (stream: Stream): AsyncGenerator<Uint8Array> {
      for await (const { position, bytes } of stream.read(subjects)) {
        chunks.push(position);
        received += bytes.length;
        yield bytes;
      }
    };
    // One chunk at a time, in native code: a third of a millisecond between turns of the loop.
    const found = await handleOf(uploaded(this.#stream));
    if (found === hash && received === size && chunks.length === chunkCount(size)) {
      return this.#save({ v: 1, hash, name, size, chunks });
    }
    throw new BrokerError("BAD_FILE", `${name} changed while it was being sent.`, {
      remedy: "Wait until whatever writes it has finished, then try again.",
    });
  }

  async #save(manifest: Manifest): Promise<FileInfo | undefined> {
    await this.#stream.put(fileSubjects.manifest(manifest.hash), encode(manifest));
    return infoOf(manifest);
  }

  async #manifest(hash: string): Promise<Manifest | undefined> {
    const message = await this.#stream.last(fileSubjects.manifest(hash));
    return message && (decode(message.bytes) as Manifest);
  }

  async #existing(hash: string): Promise<Manifest> {
    const manifest = await this.#manifest(hash);
    if (!manifest) throw notStored(hash);
    return manifest;
  }
}

const infoOf = (manifest: Manifest | undefined): FileInfo | undefined =>
  manifest && { hash: manifest.hash, name: manifest.name, size: manifest.size };
