import { receiveMessageOnPort } from "node:worker_threads";
import type { ThreadData } from "../child/thread.js";
import {
  scriptLimits,
  type Answer,
  type FromThread,
  type Note,
  type Question,
} from "../messages.js";
import { Ring } from "../ring.js";

/** The script's one way to the outside. */
export class ScriptChannel {
  readonly ring: Ring;
  /** True while the debugger runs an expression of its own, which is no part of the script's run. */
  evaluating = false;
  onPrint: ((category: string, text: string) => void) | undefined;
  readonly #answers: ThreadData["answers"];
  readonly #wake: (bell: FromThread) => void;

  constructor({ memory, answers }: ThreadData, wake: (bell: FromThread) => void) {
    this.ring = new Ring(memory);
    this.#answers = answers;
    this.#wake = wake;
  }

  write(note: Note): void {
    if (this.ring.write(note)) this.#wake("soon");
  }

  /** Writes a note that someone is waiting for. */
  writeNow(note: Note): void {
    this.ring.write(note);
    this.#wake("now");
  }

  print(category: string, text: string): void {
    this.onPrint?.(category, text);
    let start = 0;
    do {
      let end = start + scriptLimits.entryChars;
      // Each entry must be text by itself, so a surrogate pair stays together.
      if (end < text.length && (text.codePointAt(end - 1) ?? 0) > 0xffff) end--;
      this.write(["output", category, text.slice(start, end)]);
      start = end;
    } while (start < text.length);
  }

  /** Shows a dialog, and blocks until someone answers it. */
  ask(question: Question): Answer {
    if (this.evaluating) throw new Error("An evaluated expression cannot open a dialog.");
    this.writeNow(["question", question]);
    this.ring.takeAnswer();
    return receiveMessageOnPort(this.#answers)?.message as Answer;
  }
}
