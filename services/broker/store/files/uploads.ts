import { KiB, timeouts } from "../../../../protocols/limits.js";

/** What the store spends on a file or a chunk, roughly: tiny ones are not free. */
export const cost = (bytes: number): number => Math.max(bytes, KiB);

interface Sent {
  /** A resumed upload sends its chunks again, and they count once. */
  indexes: Set<number>;
  bytes: number;
  atMs: number;
}

/** One sender's uploads of which this broker has seen chunks, and no commit. */
export class OpenUploads {
  /** The longest idle first. */
  readonly #byHash = new Map<string, Sent>();
  #bytes = 0;

  /** What is open of files other than this one. */
  bytesBeside(hash: string): number {
    return this.#bytes - (this.#byHash.get(hash)?.bytes ?? 0);
  }

  /** Gives how much of the file has now come. */
  add(hash: string, index: number, chunkBytes: number): number {
    const sent = this.#byHash.get(hash) ?? { indexes: new Set<number>(), bytes: 0, atMs: 0 };
    const more = sent.indexes.has(index) ? 0 : cost(chunkBytes);
    const indexes = sent.indexes.add(index);
    this.#byHash.delete(hash);
    this.#byHash.set(hash, { indexes, bytes: sent.bytes + more, atMs: Date.now() });
    this.#bytes += more;
    return sent.bytes + more;
  }

  close(hash: string): void {
    this.#bytes = this.bytesBeside(hash);
    this.#byHash.delete(hash);
  }

  closeIdle(): void {
    for (const [hash, { atMs }] of this.#byHash) {
      if (atMs > Date.now() - timeouts.uploadIdleMs) return;
      this.close(hash);
    }
  }
}
