const NEWLINE = 0x0a;

/** Reads lines and counted runs from a stream of chunks. */
export class ByteReader {
  readonly #chunks: AsyncIterator<Buffer>;
  #rest: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncIterable<Buffer>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** Without its newline. Undefined if the stream ends first, or no newline comes in `maxBytes`. */
  async line(maxBytes: number): Promise<Buffer | undefined> {
    const parts: Buffer[] = [];
    for (let length = 0; length <= maxBytes && (await this.hasMore());) {
      const end = this.#rest.indexOf(NEWLINE);
      const part = this.#take(end < 0 ? this.#rest.length : end + 1);
      if (end >= 0)
        return (parts.length > 0 ? Buffer.concat([...parts, part]) : part).subarray(0, -1);
      parts.push(part);
      length += part.length;
    }
    return undefined;
  }

  /** Fewer than `count` bytes if the stream ends first. */
  async *bytes(count: number): AsyncGenerator<Buffer> {
    for (let left = count; left > 0 && (await this.hasMore());) {
      const part = this.#take(left);
      left -= part.length;
      yield part;
    }
  }

  async skip(count: number): Promise<void> {
    for (let left = count; left > 0 && (await this.hasMore());) left -= this.#take(left).length;
  }

  async hasMore(): Promise<boolean> {
    while (this.#rest.length === 0) {
      const next = await this.#chunks.next();
      if (next.done) return false;
      this.#rest = next.value;
    }
    return true;
  }

  #take(count: number): Buffer {
    const taken = this.#rest.subarray(0, count);
    this.#rest = this.#rest.subarray(count);
    return taken;
  }
}
