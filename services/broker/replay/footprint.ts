import type { Logged } from "../../../protocols/events/envelope.js";
import type { SessionEvent } from "../../../protocols/events/session.js";
import { limits } from "../../../protocols/limits.js";
import type { Variable } from "../../../protocols/model/debug.js";

/** What V8 takes for each of these. */
const [WAYPOINT, OUTPUT, POINTER, CHAR, LINE] = [200, 64, 8, 2, 24];
/** What a byte of JSON takes once it is parsed and worked on, and a byte of a source map. */
const [PARSED, MAPPED] = [3, 4];
const KEPT_WHOLE = ["session.ended", "inputs.taken"];

/**
 * Estimates the memory that a recording takes beside its packed events. A small file can unpack to
 * a great deal, so this counts all that is kept from an event, and all that one call reads at once.
 */
export class Footprint {
  #keptBytes = 0;
  #largestOutput = 0;
  /** The commands at one stop, with their answers: at the latest stop, and at most. */
  #exchanges = 0;
  #largestExchanges = 0;
  #comparedBytes = 0;

  get bytes(): number {
    return this.#keptBytes + PARSED * (this.#largestOutput + this.#largestExchanges);
  }

  /** What a comparison needs beyond that. It may hold all but the statements, and their text joined. */
  get comparingBytes(): number {
    return 2 * this.#comparedBytes;
  }

  addEvent({ type, data }: Logged<SessionEvent>, bytes: number): void {
    if (type === "step.recorded") return this.#addLocals(data.changed);
    this.#comparedBytes += bytes;
    if (type.startsWith("command.")) this.#exchanges += bytes;
    this.#largestExchanges = Math.max(this.#largestExchanges, this.#exchanges);
    if (type.startsWith("dialog.") || KEPT_WHOLE.includes(type)) this.#keptBytes += PARSED * bytes;
    if (type === "clock.read") this.#keptBytes += OUTPUT * data.runs.length;
    if (type === "output") {
      this.#keptBytes += 2 * OUTPUT;
      this.#largestOutput = Math.max(this.#largestOutput, bytes);
    }
    if (type !== "stopped") return;
    this.#addLocals(data.locals);
    if (data.point !== undefined) this.#keptBytes += WAYPOINT;
    this.#exchanges = 0;
  }

  /** `texts` are those that no earlier waypoint shares. */
  addWaypoint(texts: (string | undefined)[], modals: number): void {
    this.#keptBytes += WAYPOINT + POINTER * modals;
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
