import { OutputEvent } from "@vscode/debugadapter";
import type { OutputEntry } from "../../protocols/model/debug.js";
import { plainReport } from "../../protocols/text/report-markup.js";
import type { Editor } from "./editor.js";

/** A script's output in the debug console. */
export class Printer {
  readonly #editor: Editor;
  #leftOut = 0;

  constructor(editor: Editor) {
    this.#editor = editor;
  }

  print(entries: readonly OutputEntry[]): void {
    if (this.#editor.channel.isBehind) {
      this.#leftOut += entries.length;
      return;
    }
    this.flush();
    for (const { category, text } of joinRuns(entries)) {
      this.#editor.emit(
        new OutputEvent(category === "stdout" ? plainReport(text) : text, category),
      );
    }
  }

  /** Tells a slow editor how much output it was not sent. */
  flush(): void {
    if (this.#leftOut === 0) return;
    this.#editor.say(
      `${this.#leftOut} pieces of output came faster than this editor read them. ` +
        "They are in the log: see `scopebus call debug_read_output`.",
    );
    this.#leftOut = 0;
  }
}

/** Editors redraw for each event, and a script may write one tag in several pieces. */
function joinRuns(entries: readonly OutputEntry[]): OutputEntry[] {
  const runs: OutputEntry[] = [];
  for (const entry of entries) {
    const last = runs.at(-1);
    if (last?.category === entry.category) last.text += entry.text;
    else runs.push({ ...entry });
  }
  return runs;
}
