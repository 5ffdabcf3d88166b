// Reads the body of a text file into a column of doubles for each column of its layout.
// The reader is our own because CSV libraries make a string of every cell, which for millions of
// samples costs too much time and memory, and do not find a table among an instrument's headers.
import { limits } from "../../../../protocols/limits.js";
import { decodeText } from "../../../../protocols/text/decode.js";
import { isComment, isNumber, parseCell, splitCells, splitRow } from "./cells.js";
import { HeaderFields } from "./header-fields.js";
import { notANumber } from "./layout.js";
import type { TableLayout } from "./table-layout.js";
import { lineEnd, nextLine } from "./lines.js";
import { EMPTY, IGNORED, readPlainRows, type Plan, type Sink } from "./plain-rows.js";
import { atLine, checkValueCount, quoted } from "../problems.js";
import { shifted } from "../../numbers.js";

/** Words between two rows of samples, or after the last. */
export interface Interruption {
  /** The row that follows the words. */
  row: number;
  line: number;
  /** The first cell that is not a number, where others are: the line may be a damaged sample. */
  suspect?: string | undefined;
  /** The channel that the words announce. */
  channel?: string | undefined;
}

export class Table implements Sink {
  columns: Float64Array[];
  rows = 0;
  readonly interruptions: Interruption[] = [];
  readonly #layout: TableLayout;
  readonly #plan: Plan | undefined;
  /** For each line that is not a sample, the row that follows it. */
  readonly #skipped: number[] = [];

  /** Memory that is never written costs nothing, so `expectedRows` should be generous. */
  constructor(layout: TableLayout, expectedRows: number) {
    const capacity = Math.min(
      expectedRows,
      Math.ceil(limits.waveformValues / layout.columns.length),
    );
    this.columns = layout.columns.map(() => new Float64Array(capacity));
    this.#layout = layout;
    this.#plan = planOf(layout);
  }

  lineOf(row: number): number {
    return 1 + row + this.#skipped.filter((next) => next <= row).length;
  }

  /** The samples of one of the layout's columns. */
  values(column: number): Float64Array {
    return (this.columns[column] as Float64Array).subarray(0, this.rows);
  }

  add(lines: Buffer): void {
    for (let at = 0; at < lines.length;) {
      const inBody = this.#line >= this.#layout.firstLine;
      if (inBody && this.#plan) at = readPlainRows(lines, at, this.#plan, this);
      if (at >= lines.length) return;
      if (this.rows === this.columns[0]?.length) this.#grow();
      const end = lineEnd(lines, at);
      const isSample =
        inBody && end > at && this.#addLine(textOf(lines.subarray(at, end), this.#line));
      if (isSample) this.rows++;
      else checkValueCount(this.#skipped.push(this.rows) * 10);
      at = nextLine(lines, end);
    }
  }

  get #line(): number {
    return 1 + this.rows + this.#skipped.length;
  }

  #grow(): void {
    checkValueCount((this.rows + 1) * this.columns.length);
    this.columns = this.columns.map((full) => {
      const larger = new Float64Array(
        Math.min(full.length * 2, Math.ceil(limits.waveformValues / this.columns.length)),
      );
      larger.set(full);
      return larger;
    });
  }

  /** False if the line is not a sample. */
  #addLine(text: string): boolean {
    const { notation, columns, ignored } = this.#layout;
    if (isComment(text)) {
      const [channel] = new HeaderFields([splitCells(text, "")]).list("names");
      if (channel !== undefined || /segment|frame/i.test(text)) this.#interrupt({ channel });
      return false;
    }
    const cells = splitRow(text, notation);
    if (this.#layout.isHeader?.(cells)) {
      // Times tell for themselves whether the samples go on or start again.
      if (!columns.some(({ role }) => role === "time")) this.#interrupt({});
      return false;
    }
    const own = columns.map(({ place }) => cells[place] ?? "");
    if (!own.some(Boolean)) return false;

    const values = own.map((cell, column) => this.#valueOf(cell, column));
    const word = own[values.indexOf(undefined)];
    if (word !== undefined) {
      if (isNumber(own[0] ?? "") || columns[0]?.parse?.(own[0] ?? ""))
        throw notANumber(this.#line, word);
      const mayBeSample = own.length === 1 ? /\d/.test(word) : own.some(isNumber);
      this.#interrupt({ suspect: mayBeSample ? word : undefined });
      return false;
    }
    const extra = cells.find(
      (cell, at) =>
        isNumber(cell) && !ignored.has(at) && !columns.some(({ place }) => place === at),
    );
    if (extra !== undefined) {
      const what = `${quoted(extra)} is in a column that the first rows leave empty.`;
      throw atLine(this.#line, what, "Look for a stray separator, or two rows run together.");
    }
    this.columns.forEach((samples, column) => (samples[this.rows] = values[column] ?? NaN));
    return true;
  }

  #valueOf(cell: string, column: number): number | undefined {
    if (cell === "") return NaN;
    const { unit, unitInCells, parse } = this.#layout.columns[column] ?? {};
    if (parse) return parse(cell);
    const found = parseCell(cell, this.#layout.notation);
    if (!found?.unit) return found && shifted(found.value, unit?.shift ?? 0) * (unit?.factor ?? 1);
    return found.unit.base === (unit ?? unitInCells ?? found.unit).base ? found.value : undefined;
  }

  #interrupt(more: Pick<Interruption, "suspect" | "channel">): void {
    const last = this.interruptions.at(-1);
    if (last?.row === this.rows) last.channel ??= more.channel;
    else this.interruptions.push({ row: this.rows, line: this.#line, ...more });
  }
}

function textOf(bytes: Buffer, line: number): string {
  const latin = bytes.toString("latin1");
  return /^[\t -~]*$/.test(latin) ? latin : decodeText(bytes, `Line ${line} of the waveform`);
}

function planOf({ notation, columns, ignored }: TableLayout): Plan | undefined {
  const { separator, decimal } = notation;
  if (separator === decimal || columns.some(({ unit, parse }) => unit?.factor ?? parse))
    return undefined;
  const width = 1 + Math.max(...columns.map(({ place }) => place), ...ignored);
  return {
    separator: separator === "" ? -1 : separator.charCodeAt(0),
    decimal: decimal.charCodeAt(0),
    targets: Int32Array.from({ length: width }, (_, at) =>
      ignored.has(at)
        ? IGNORED
        : Math.max(
            EMPTY,
            columns.findIndex(({ place }) => place === at),
          ),
    ),
    shifts: Int32Array.from(columns, ({ unit }) => unit?.shift ?? 0),
  };
}
