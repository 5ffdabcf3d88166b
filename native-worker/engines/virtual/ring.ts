// Shared memory from the script's thread to the child's main thread. A note can be read the moment
// that it is written, even if the script then spins or pauses; and a full ring makes the script wait.
import type { Note } from "./messages.js";

const CAPACITY = 2 ** 20;
const HEADER_BYTES = 32;

/** `written` and `read` count bytes, and wrap around together. */
const cell = { written: 0, read: 1, rung: 2, answers: 3, blocked: 4 } as const;

export class Ring {
  readonly memory: SharedArrayBuffer;
  readonly #cells: Int32Array;
  readonly #bytes: Buffer;

  constructor(memory = new SharedArrayBuffer(HEADER_BYTES + CAPACITY)) {
    this.memory = memory;
    this.#cells = new Int32Array(memory, 0, HEADER_BYTES / 4);
    this.#bytes = Buffer.from(memory, HEADER_BYTES);
  }

  /** Gives true if the reader has to be woken. A note is there whole or not at all. */
  write(note: Note): boolean {
    const text = `${JSON.stringify(note)},`;
    const size = Buffer.byteLength(text);
    if (size > CAPACITY) throw new RangeError("That is too large to send.");
    const written = this.#waitForRoom(size);
    const at = written & (CAPACITY - 1);
    if (at + size <= CAPACITY) {
      this.#bytes.write(text, at);
    } else {
      const bytes = Buffer.from(text);
      bytes.copy(this.#bytes, 0, bytes.copy(this.#bytes, at));
    }
    Atomics.store(this.#cells, cell.written, written + size);
    return Atomics.exchange(this.#cells, cell.rung, 1) === 0;
  }

  drain(): Note[] {
    Atomics.store(this.#cells, cell.rung, 0);
    const read = Atomics.load(this.#cells, cell.read);
    const size = (Atomics.load(this.#cells, cell.written) - read) | 0;
    if (size === 0) return [];
    const at = read & (CAPACITY - 1);
    const wrapped = this.#bytes.subarray(0, Math.max(0, at + size - CAPACITY));
    const text = Buffer.concat([this.#bytes.subarray(at, at + size), wrapped]).toString();
    Atomics.store(this.#cells, cell.read, read + size);
    Atomics.notify(this.#cells, cell.read);
    return JSON.parse(`[${text.slice(0, -1)}]`) as Note[];
  }

  /** Blocks the script's thread until a dialog has been answered. */
  takeAnswer(): void {
    while (Atomics.exchange(this.#cells, cell.answers, 0) === 0) {
      this.#block(cell.answers, 0);
    }
  }

  giveAnswer(): void {
    Atomics.store(this.#cells, cell.answers, 1);
    Atomics.notify(this.#cells, cell.answers);
  }

  /** Whether the script waits for room or for an answer: the only safe place to stop in our code. */
  get isBlocked(): boolean {
    return Atomics.load(this.#cells, cell.blocked) === 1;
  }

  #block(index: number, value: number): void {
    Atomics.store(this.#cells, cell.blocked, 1);
    Atomics.wait(this.#cells, index, value);
    Atomics.store(this.#cells, cell.blocked, 0);
  }

  #waitForRoom(size: number): number {
    for (;;) {
      const read = Atomics.load(this.#cells, cell.read);
      const written = Atomics.load(this.#cells, cell.written);
      if (((written - read) | 0) + size <= CAPACITY) return written;
      this.#block(cell.read, read);
    }
  }
}
