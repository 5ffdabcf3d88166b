import type { Logged } from "../../../protocols/events/envelope.js";
import type { SessionEvent } from "../../../protocols/events/session.js";
import { limits } from "../../../protocols/limits.js";
import type { Variable } from "../../../protocols/model/debug.js";

/** What V8 takes for each of these. */
const [POINT, OUTPUT, POINTER, CHAR, LINE] = [200, 64, 8, 2, 24];
/** What a byte of JSON takes once it is parsed and worked on, and a byte of a source map. */
const [PARSED, MAPPED] = [3, 4];

/** A running sum, and the most that it has come to. */
class Peak {
  now = 0;
  most = 0;

  add(bytes: number): void {
    this.now += bytes;
    this.most = Math.max(this.most, this.now);
  }
}

/**
 * Estimates the memory that a recording takes beside its packed events. A small file can unpack to
 * a great deal, so this counts all that is kept from an event, and all that one call reads at once.
 */
export class Footprint {
  #keptBytes = 0;
  #largestOutput = 0;
  /** The commands at one stop, with their answers. */
  readonly #exchanges = new Peak();
  /** All from one stop to the next. A pause, and the steps after it, do not end a leg. */
  readonly #leg = new Peak();
  #isAdrift = false;

  get bytes(): number {
    return this.#keptBytes + PARSED * (this.#largestOutput + this.#exchanges.most);
  }

  /** What a comparison needs beyond that, as it holds a whole leg. */
  get comparingBytes(): number {
    return PARSED * this.#leg.most;
  }

  addEvent({ type, data }: Logged<SessionEvent>, bytes: number): void {
    if (type === "step.recorded") return this.#addLocals(data.changed);
    this.#leg.add(bytes);
    if (type.startsWith("command.")) this.#exchanges.add(bytes);
    if (type.startsWith("dialog.") || type === "session.ended") this.#keptBytes += PARSED * bytes;
    if (type === "output") {
      this.#keptBytes += OUTPUT;
      this.#largestOutput = Math.max(this.#largestOutput, bytes);
    }
    if (type !== "stopped") return;
    this.#addLocals(data.locals);
    this.#exchanges.now = 0;
    this.#isAdrift = data.reason === "pause" || (this.#isAdrift && data.reason === "step");
    if (!this.#isAdrift) this.#leg.now = 0;
  }

  /** `texts` are those that no earlier point shares. */
  addPoint(texts: (string | undefined)[], modals: number): void {
    this.#keptBytes += POINT + POINTER * modals;
    for (const text of texts) this.#keptBytes += CHAR * (text?.length ?? 0);
  }

  addSource(text: string): void {
    this.#keptBytes += CHAR * text.length + LINE;
    for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) {
      this.#keptBytes += LINE;
    }
  }

  addMap(bytes: number): void {
    this.#keptBytes += MAPPED * bytes;
  }

  /** A history holds a value for each call, and an engine gives only previews. A file may say more. */
  #addLocals(locals: Variable[]): void {
    for (const { value } of locals) {
      if (value.length > 2 * limits.previewChars) this.#keptBytes += CHAR * value.length;
    }
  }
}
