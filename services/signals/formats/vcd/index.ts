// A value change dump, as simulators and logic analyzers write it. It is words, not lines.
import type { FileHandle } from "node:fs/promises";
import { limits } from "../../../../protocols/limits.js";
import type { ReadOptions } from "../../../../protocols/model/signals.js";
import { decodeBytes, encodingOf } from "../../../../protocols/text/decode.js";
import { heldAxis } from "../../held.js";
import { tidy } from "../../numbers.js";
import { isLogic, type Waveform } from "../../waveform.js";
import { readBytes } from "../binary.js";
import { HEAD_BYTES, type Format } from "../format.js";
import { checkExpansion, noSamples, quoted, Unreadable } from "../problems.js";
import { lineRuns } from "../table/lines.js";
import { damaged, Header } from "./header.js";
import { traceOf, type Trace } from "./traces.js";

export const vcd: Format = {
  name: "VCD",
  detect: (head) =>
    /^[ \t]*\$(date|version|comment|timescale|scope|var)\s/m.test(decodeBytes(head)),
  read: readVcd,
};

/** No declaration has more words than this, though a comment may. */
const MAX_SECTION_WORDS = 100;

async function readVcd(file: FileHandle, options: ReadOptions): Promise<Waveform> {
  const fileBytes = (await file.stat()).size;
  const dump = new Dump();
  for await (const lines of lineRuns(file, encodingOf(await readBytes(file, 0, HEAD_BYTES)))) {
    for (const word of decodeBytes(lines).split(/\s+/)) if (word) dump.add(word);
    checkExpansion(dump.byteLength, fileBytes, limits.vcdPackingRatio);
  }
  return dump.finish(options);
}

class Dump {
  readonly #header = new Header();
  readonly #notes: string[] = [];
  /** By identifier, once the declarations have ended. Several names may share an identifier. */
  #tracesById: Map<string, Trace[]> | undefined;
  readonly #traces: Trace[] = [];
  /** The time of each row. */
  readonly #ticks: number[] = [];
  /** The words of a section whose $end has yet to come. */
  #section: string[] | undefined;
  /** The value of a vector or a real, whose identifier is the next word. */
  #value: string | number | undefined;

  get byteLength(): number {
    const rows = this.#ticks.length;
    return this.#traces.reduce((sum, trace) => sum + trace.bytesFor(rows), 16 * rows);
  }

  add(word: string): void {
    if (this.#section) this.#addToSection(this.#section, word);
    else if (this.#value !== undefined) this.#change(word, this.#value);
    else if (word.startsWith("$")) this.#section = /^\$(dump|end$)/.test(word) ? undefined : [word];
    else if (this.#tracesById) this.#addToBody(word);
  }

  finish({ sampleIntervalS }: ReadOptions): Waveform {
    if (!this.#tracesById) throw damaged("it ends before $enddefinitions.");
    if (this.#section || this.#value !== undefined)
      throw damaged("it ends in the middle of an entry.");
    const sampleCount = this.#ticks.length;
    if (sampleCount === 0 || this.#traces.length === 0) throw noSamples();
    const { timescale } = this.#header;
    const count = sampleIntervalS ?? timescale?.count;
    if (count === undefined) {
      const remedy = "Give sampleIntervalS, the seconds in one unit of its times.";
      throw new Unreadable("it has no $timescale.", remedy, "sampleIntervalS");
    }
    const divisor = sampleIntervalS === undefined ? 10 ** (timescale?.digits ?? 0) : 1;
    const timesS = new Float64Array(this.#ticks).map((tick) => (tick * count) / divisor);
    const channels = this.#traces.flatMap((trace) => trace.channels(sampleCount));
    if (!channels.every(isLogic)) this.#notes.push("A VCD file gives no unit for its numbers.");
    return {
      sampleCount,
      ...heldAxis(timesS, tidy(count / divisor)),
      channels,
      notes: this.#notes,
    };
  }

  #addToSection(section: string[], word: string): void {
    if (word !== "$end") {
      if (section.length < MAX_SECTION_WORDS) section.push(word);
      return;
    }
    this.#section = undefined;
    if (this.#tracesById) return;
    if (section[0] !== "$enddefinitions") return this.#header.add(section);
    this.#tracesById = new Map(this.#header.variables.map(({ id }) => [id, []]));
    for (const variable of this.#header.choose(this.#notes)) {
      const trace = traceOf(variable);
      this.#traces.push(trace);
      this.#tracesById.get(variable.id)?.push(trace);
    }
  }

  #addToBody(word: string): void {
    const [mark, rest] = [word.charAt(0), word.slice(1)];
    if (mark === "#") this.#advance(rest);
    else if ("01xzXZuUwWlLhH-".includes(mark)) {
      if (rest) this.#change(rest, mark);
      else this.#value = mark;
    } else if ("bBsS".includes(mark)) this.#value = rest;
    else if (mark === "r" || mark === "R") this.#value = Number(rest.replace(/inf$/i, "Infinity"));
    else throw damaged(`${quoted(word)} ${this.#where} is neither a time nor a value.`);
  }

  #advance(digits: string): void {
    const [tick, last = -1] = [Number(digits), this.#ticks.at(-1)];
    if (!/^\d{1,20}(\.\d*)?$/.test(digits))
      throw damaged(`${quoted(`#${digits}`)} ${this.#where} is not a time.`);
    if (tick < last) throw damaged(`time runs backwards from #${last} to #${tick}.`);
    if (tick > last) this.#ticks.push(tick);
  }

  #change(id: string, value: string | number): void {
    const traces = this.#tracesById?.get(id);
    if (!traces)
      throw damaged(`a value ${this.#where} is for ${quoted(id)}, which no $var declares.`);
    // Values that come before the first time hold from zero.
    if (this.#ticks.length === 0) this.#ticks.push(0);
    for (const trace of traces) trace.set(this.#ticks.length - 1, value);
    this.#value = undefined;
  }

  get #where(): string {
    return `after #${this.#ticks.at(-1) ?? 0}`;
  }
}
