import { limits } from "../../../../protocols/limits.js";
import type { OutputEntry } from "../../../../protocols/model/debug.js";
import { lastAtMost } from "../../../../protocols/runtime/last-at-most.js";

interface Batch {
  seq: number;
  entries: OutputEntry[];
  /** The characters in this batch and all before it. */
  endChars: number;
}

export interface OutputTail {
  /** Neighbours of one category are joined, because one tag may be written by several calls. */
  runs: OutputEntry[];
  earlierChars: number;
  /** Whether a longer tail would show more. */
  hasMore: boolean;
}

export class OutputLog {
  readonly #batches: Batch[] = [];
  #firstKept = 0;

  add(seq: number, entries: OutputEntry[]): void {
    const before = this.#endOf(this.#batches.length - 1);
    const endChars = entries.reduce((sum, { text }) => sum + text.length, before);
    this.#batches.push({ seq, entries, endChars });
    while (endChars - this.#endOf(this.#firstKept) > limits.consoleOutputChars) {
      (this.#batches[this.#firstKept++] as Batch).entries = [];
    }
  }

  /** How many batches there were once `seq` was logged. */
  countAt(seq: number): number {
    return lastAtMost(this.#batches, (batch) => batch.seq, seq) + 1;
  }

  /** The last `chars` of the first `count` batches, from the start of a line if they have one. */
  tail(count: number, chars: number): OutputTail {
    const endChars = this.#endOf(count - 1);
    const passed = lastAtMost(this.#batches, (batch) => batch.endChars, endChars - chars) + 1;
    const reach = Math.min(count, passed);
    const runs: OutputEntry[] = [];
    let surplus = endChars - this.#endOf(reach - 1) - chars;
    for (const { category, text } of this.#batches.slice(reach, count).flatMap((b) => b.entries)) {
      const kept = surplus > 0 ? text.slice(surplus).replace(/^.*\n(?=.)/, "") : text;
      surplus -= text.length;
      const last = runs.at(-1);
      if (last?.category === category) last.text += kept;
      else if (kept !== "") runs.push({ category, text: kept });
    }
    const earlierChars = runs.reduce((rest, { text }) => rest - text.length, endChars);
    return { runs, earlierChars, hasMore: earlierChars > 0 && reach >= this.#firstKept };
  }

  #endOf(index: number): number {
    return this.#batches[index]?.endChars ?? 0;
  }
}
