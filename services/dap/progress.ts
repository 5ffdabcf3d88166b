import { Event, ProgressEndEvent } from "@vscode/debugadapter";
import type { AnalyzerUpdate } from "../../protocols/model/analyzer.js";
import type { Editor } from "./editor.js";

/** A script's progress bar, in the editor's own. */
export class ProgressBar {
  readonly #editor: Editor;
  #begun = 0;
  #caption: string | undefined;

  constructor(editor: Editor) {
    this.#editor = editor;
  }

  follow(updates: readonly AnalyzerUpdate[]): void {
    if (!this.#editor.asked.supportsProgressReporting) return;
    const bars = updates.filter((update) => update.kind === "progress");
    for (const [index, { caption, step, total, visible }] of bars.entries()) {
      if (!visible || caption !== this.#caption) this.end();
      if (!visible) continue;
      const percentage = total > 0 ? Math.min(100, Math.max(0, (100 * step) / total)) : undefined;
      const next = bars[index + 1];
      if (this.#caption === undefined) this.#start(caption, percentage);
      else if (!(next?.visible && next.caption === caption)) this.#update(percentage);
    }
  }

  end(): void {
    if (this.#caption !== undefined) this.#editor.emit(new ProgressEndEvent(this.#id));
    this.#caption = undefined;
  }

  get #id(): string {
    return `progress-${this.#begun}`;
  }

  #start(title: string, percentage: number | undefined): void {
    this.#begun += 1;
    this.#caption = title;
    this.#editor.emit(new Event("progressStart", { progressId: this.#id, title, percentage }));
  }

  #update(percentage: number | undefined): void {
    if (this.#editor.channel.isBehind) return;
    this.#editor.emit(new Event("progressUpdate", { progressId: this.#id, percentage }));
  }
}
