import { LRUCache } from "lru-cache";
import { limits, MiB } from "../../../protocols/limits.js";
import type { OutputEntry } from "../../../protocols/model/debug.js";
import type { Args, Result } from "../../../protocols/operations/index.js";

/** The end of what was printed since the last resume, which is what a Stop shows. */
export interface RecentOutput {
  text: string;
  omittedChars: number;
}

export const noOutput: RecentOutput = { text: "", omittedChars: 0 };

export function addOutput(recent: RecentOutput, entries: readonly OutputEntry[]): RecentOutput {
  const all = recent.text + entries.map(({ text }) => text).join("");
  const over = Math.max(0, all.length - limits.stopOutputChars);
  // Copied through a Buffer, because a slice would keep all of `all` alive.
  const text = over === 0 ? all : Buffer.from(all.slice(over)).toString();
  return { text, omittedChars: recent.omittedChars + over };
}

/** Output events by position, for a few seconds: most output is read just after it is printed. */
export type FreshOutput = LRUCache<number, OutputEntry[]>;

const ENTRY_BYTES = 80;

export const freshOutput = (): FreshOutput =>
  new LRUCache({
    maxSize: 16 * MiB,
    sizeCalculation: (entries) =>
      entries.reduce((sum, { text }) => sum + text.length + ENTRY_BYTES, 1),
    ttl: 5_000,
    ttlAutopurge: true,
  });

/** Finds entries by number, in batches that are kept elsewhere under a key. */
export class OutputIndex<Key> {
  readonly #batches: { first: number; key: Key }[] = [];
  readonly #load: (key: Key) => Promise<OutputEntry[]> | OutputEntry[];
  #total = 0;
  #lastRead: { key: Key; entries: OutputEntry[] } | undefined;

  constructor(load: (key: Key) => Promise<OutputEntry[]> | OutputEntry[]) {
    this.#load = load;
  }

  get total(): number {
    return this.#total;
  }

  add(key: Key, count: number): void {
    this.#batches.push({ first: this.#total, key });
    this.#total += count;
  }

  async page(
    { cursor, limit }: Pick<Args<"debug_read_output">, "cursor" | "limit">,
    total = this.#total,
  ): Promise<Result<"debug_read_output">> {
    const entries: OutputEntry[] = [];
    const end = Math.min(total, cursor + limit);
    let chars = 0;
    const wantsMore = (): boolean => cursor + entries.length < end && chars < limits.pageBytes;

    for (let at = this.#batches.findLastIndex(({ first }) => first <= cursor); wantsMore(); at++) {
      const batch = this.#batches[at];
      if (!batch) break;
      const loaded = await this.#entriesOf(batch.key);
      for (const { category, text } of loaded.slice(cursor + entries.length - batch.first)) {
        if (!wantsMore()) break;
        entries.push({ category, text });
        chars += text.length;
      }
    }
    const nextCursor = cursor + entries.length;
    return { entries, nextCursor, hasMore: nextCursor < total };
  }

  async #entriesOf(key: Key): Promise<OutputEntry[]> {
    if (this.#lastRead?.key === key) return this.#lastRead.entries;
    const entries = await this.#load(key);
    this.#lastRead = { key, entries };
    return entries;
  }
}
