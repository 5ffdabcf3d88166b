import { readFile, stat } from "node:fs/promises";
import { isAbsolute } from "node:path";
import { LRUCache } from "lru-cache";
import { BrokerError, messageOf } from "../../../protocols/errors.js";
import { checkSize, limits } from "../../../protocols/limits.js";
import type { Position } from "../../../protocols/model/debug.js";
import { underRoots } from "../../../protocols/runtime/roots.js";
import { decodeText } from "../../../protocols/text/decode.js";
import { clip } from "../../../protocols/text/phrases.js";
import type { AdapterInspector } from "./inspector.js";
import type { RunContext } from "./run-context.js";

const FILES_CACHED = 16;

/** The text of what is being debugged, which the broker has only if it was uploaded. */
export class AdapterSources {
  readonly #run: RunContext;
  readonly #inspector: AdapterInspector;
  readonly #lines = new LRUCache<string, string[]>({ max: FILES_CACHED });
  readonly #recorded = new Set<string>();

  constructor(run: RunContext, inspector: AdapterInspector) {
    this.#run = run;
    this.#inspector = inspector;
  }

  async text(source: string): Promise<string> {
    const virtual = this.#inspector.virtualSources.get(source);
    if (!virtual) return this.#read(source);
    const { session, sourceReference } = virtual;
    const args = { sourceReference, source: { sourceReference } };
    return (await session.connection.ask("source", args)).content;
  }

  /** Puts a file's text in the log, once, so that a replay can show it on any machine. */
  async record(source: string): Promise<void> {
    if (this.#recorded.has(source)) return;
    this.#recorded.add(source);
    const { bundled } = this.#run.launch;
    if (!isAbsolute(source) || bundled?.includes(source)) return;
    const text = await this.#read(source).catch(() => "");
    if (text === "" || Buffer.byteLength(text) > limits.recordedSourceBytes) return;
    this.#run.emit({ type: "source.read", data: { source, text } });
  }

  /** Undefined where the bench has no such file, or may not read it. */
  async lineAt({ source, line }: Position): Promise<string | undefined> {
    if (!isAbsolute(source)) return undefined;
    const lines = this.#lines.get(source) ?? (await this.#read(source).catch(() => "")).split("\n");
    this.#lines.set(source, lines);
    return clip(lines[line - 1]?.trim() ?? "", 2 * limits.previewChars) || undefined;
  }

  async #read(source: string): Promise<string> {
    const { roots, launch } = this.#run;
    const path = await underRoots(source, [...roots, launch.folder, launch.workspace ?? []].flat());
    const unreadable = (why: string): BrokerError =>
      new BrokerError("BAD_FILE", `The bench cannot read ${source}: ${why}.`, {
        remedy: "Give a source as the stack trace names it.",
      });
    const file = await stat(path).catch((error: unknown) => {
      throw unreadable(messageOf(error));
    });
    if (!file.isFile()) throw unreadable("it is not a file");
    checkSize(source, file.size, limits.scriptBytes, "Open it on the bench.");
    return decodeText(await readFile(path), source);
  }
}
