import { BrokerError } from "../errors.js";
import { formatBytes } from "../limits.js";

export class StoreFull extends BrokerError {
  constructor(why: string, remedy: string) {
    super("STORE_UNAVAILABLE", `The store is full: ${why}.`, { remedy });
  }
}

const READING_LASTS_MS = 1_000;

/**
 * Holds a stream to a size. The server's own max_bytes would also refuse what must be stored in a
 * full log, such as a revocation, or the record of retention that makes room.
 */
export class Quota {
  readonly #stream: string;
  readonly #maxBytes: number;
  readonly #measure: () => Promise<number>;
  #usedBytes = 0;
  #measuredAtMs = -Infinity;

  constructor(stream: string, maxBytes: number, measure: () => Promise<number>) {
    this.#stream = stream;
    this.#maxBytes = maxBytes;
    this.#measure = measure;
  }

  /** Throws StoreFull. */
  async admit(bytes: number): Promise<void> {
    const isOld = performance.now() - this.#measuredAtMs > READING_LASTS_MS;
    if (isOld || this.#usedBytes + bytes > this.#maxBytes) {
      this.#usedBytes = await this.#measure();
      this.#measuredAtMs = performance.now();
    }
    if (this.#usedBytes + bytes > this.#maxBytes) {
      throw new StoreFull(
        `${this.#stream} may hold ${formatBytes(this.#maxBytes)}`,
        "Ask an admin to raise --max-store of `scopebus up`, or to set --keep-for or --keep-size.",
      );
    }
    this.#usedBytes += bytes;
  }
}
