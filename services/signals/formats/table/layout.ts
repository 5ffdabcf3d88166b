// Finds the table in the first lines of a text file: where it starts, and which columns it has.
import { limits } from "../../../../protocols/limits.js";
import type { ReadOptions } from "../../../../protocols/model/signals.js";
import {
  isComment,
  isNumber,
  isValue,
  parseCell,
  splitCells,
  splitRow,
  type Line,
  type Notation,
} from "./cells.js";
import { fieldIn, HeaderFields } from "./header-fields.js";
import { labelColumns, saysWhatItIs, type Column, type Row } from "./labels.js";
import { labviewLayout } from "./labview.js";
import { detectNotation } from "./notation.js";
import { atLine, noSamples, quoted } from "../problems.js";
import { secondsSince } from "./stamps.js";
import type { TableLayout } from "./table-layout.js";

const LINES_STUDIED = 500;

export function detectLayout(head: string, options: ReadOptions): TableLayout {
  const lines = linesToStudy(head);
  const notation = detectNotation(lines, options);
  const rows = lines
    .map((line) => ({ ...line, cells: cellsOf(line, notation) }))
    .filter(({ cells }) => cells.some(Boolean));
  const table = rows.filter(({ text }) => !isComment(text));
  return labviewLayout(table, notation) ?? searchedLayout(rows, table, notation, options);
}

/** `table` is `rows` without the comments. */
function searchedLayout(
  rows: Row[],
  table: Row[],
  notation: Notation,
  options: ReadOptions,
): TableLayout {
  const beside = metadataColumns(table);
  const places = sampleColumns(table, beside);
  const first = firstSampleRow(table, places);

  const above = rows.filter(({ number }) => number < first.number);
  const body = table.filter(({ number }) => number >= first.number);
  refuseDamagedFirstRow(above, places);
  const fields = new HeaderFields([
    ...above.map(({ text, cells }) =>
      ["", " "].includes(notation.separator) ? metadataCells(text) : cells,
    ),
    ...body.map(({ cells }) => cells.map((cell, at) => (beside.has(at) ? cell : ""))),
  ]);
  const columns = labelColumns(above, places, notation);
  for (const column of columns) {
    column.unitInCells = parseCell(first.cells[column.place] ?? "", notation)?.unit;
  }

  const isTimed = columns.some(
    ({ role, unitInCells }) => role === "time" || unitInCells?.base === "s",
  );
  if (!isTimed && (fields.intervalS ?? options.sampleIntervalS) === undefined)
    columns.unshift(...stampColumn(first, above.at(-1), options));

  const words = wordColumns(body).filter(
    (at) => !columns.some(({ place }) => place === at) && !beside.has(at),
  );
  const notes = words.map((at) => `Column ${at + 1} holds text, and is left out.`);
  const stray = above.find(
    (row) =>
      isSampleRow(row, places) &&
      row.cells.some((cell) => isNumber(cell) && !/^\d$/.test(cell)) &&
      !row.cells.some(fieldIn) &&
      !isComment(row.text),
  );
  if (stray) notes.push(`Line ${stray.number} is above the table, and is not taken as a sample.`);
  const ignored = new Set([...beside, ...words]);
  return { notation, firstLine: first.number, columns, ignored, fields, notes };
}

/** The first column of dates or times of day, if there is one. */
function stampColumn(
  { cells }: Row,
  heading: Row | undefined,
  { timeColumn }: ReadOptions,
): Column[] {
  const place = cells.findIndex(secondsSince);
  if (place < 0 || (timeColumn ?? place + 1) !== place + 1) return [];
  const [parse, label] = [secondsSince(cells[place] ?? ""), heading?.cells[place]];
  return [{ place, name: "", label, role: "time", unit: { base: "s", shift: 0 }, parse }];
}

/** The first lines, and the last few of the head, in case a channel starts late. */
function linesToStudy(head: string): Line[] {
  const all = head.split("\n");
  const lines: Line[] = [];
  for (let at = 0, studied = 0; at < all.length; at++) {
    const text = all[at] ?? "";
    if (text.trim() === "") continue;
    lines.push({ number: at + 1, text });
    if (!isComment(text) && ++studied === LINES_STUDIED) at = Math.max(at, all.length - 100);
  }
  return lines;
}

function cellsOf({ number, text }: Line, notation: Notation): string[] {
  const cells = splitRow(text, notation);
  if (cells.findLastIndex(Boolean) < limits.waveformColumns || isComment(text))
    return cells.slice(0, limits.waveformColumns);
  throw atLine(
    number,
    `it has more than ${limits.waveformColumns} columns.`,
    "If the samples run along the rows, transpose the table so that each is a row.",
  );
}

/** Where the samples need no separator or only blanks, the lines above them may use any. */
const metadataCells = (text: string): string[] =>
  splitCells(text.replace(/;|(?<!\d),|,(?!\d)/g, "\t"), "\t");

/** Older Tektronix and Siglent files put key, value and unit to the left of the samples. */
function metadataColumns(table: Row[]): Set<number> {
  const keyed = new Set(
    table.flatMap(({ cells }) =>
      cells.flatMap((cell, at) => (fieldIn(cell) && isNumber(cells[at + 3] ?? "") ? [at] : [])),
    ),
  );
  const beside = [...keyed].filter((at) => !table.some(({ cells }) => isNumber(cells[at] ?? "")));
  return new Set(beside.flatMap((at) => [at, at + 1, at + 2]));
}

function sampleColumns(table: Row[], beside: Set<number>): number[] {
  const numeric = table
    .map(({ cells }) => cells.map((cell, at) => (beside.has(at) ? "" : cell)))
    .filter((cells) => cells.some(isNumber));
  // Metadata begins with its key. So do samples, where each has a date or a label in front.
  const keyless = numeric.filter((cells) => isValue(cells.find(Boolean) ?? ""));
  const labelled = numeric.length > 60 && keyless.length * 4 < numeric.length;
  const rows = keyless.length === 0 || labelled ? numeric.slice(numeric.length >> 1) : keyless;
  const width = Math.max(0, ...rows.map((cells) => cells.length));
  return Array.from({ length: width }, (_, at) => at).filter((at) => {
    const filled = rows.map((cells) => cells[at] ?? "").filter(Boolean);
    return (
      filled.length > (rows.length > 2 ? 1 : 0) &&
      filled.filter(isValue).length * 2 >= filled.length
    );
  });
}

const wordColumns = (body: Row[]): number[] => [
  ...new Set(
    body
      .filter(({ cells }) => cells.some(isNumber))
      .flatMap(({ cells }) => cells.flatMap((cell, at) => (cell && !isValue(cell) ? [at] : []))),
  ),
];

function isSampleRow({ cells }: Row, places: number[]): boolean {
  const own = places.map((at) => cells[at] ?? "");
  return own.some(Boolean) && own.every((cell) => cell === "" || isValue(cell));
}

/** The start of the first run of numbers that is too long to be metadata. */
function firstSampleRow(table: Row[], places: number[]): Row {
  const runs: Row[][] = [[]];
  // Yokogawa leaves the column of its keys empty beside the samples.
  const hasKeyColumn = places[0] === 1 && table.at(-1)?.cells[0] === "";
  for (const row of table) {
    if (isSampleRow(row, places) && !(hasKeyColumn && row.cells[0])) runs.at(-1)?.push(row);
    else if (places.some((at) => row.cells[at])) runs.push([]);
  }
  const run =
    runs.find(({ length }) => length > 2) ?? runs.reduce((a, b) => (b.length > a.length ? b : a));
  // A lone number is a title, such as a year, or a time at which nothing was sampled.
  const isFull = ({ cells }: Row): boolean =>
    places.slice(1).some((at) => cells[at]) && cells.some(isNumber);
  const [first, second] = run.slice(Math.max(0, run.findIndex(isFull)));
  if (!first) throw noSamples();
  const isUnderHeading = isHeading(table[table.indexOf(first) - 1], places);
  return second && !isUnderHeading && isNumberedHeading(first, second, places) ? second : first;
}

const isHeading = (row: Row | undefined, places: number[]): boolean =>
  places.every((at) => row?.cells[at]) && row?.cells.some(saysWhatItIs) === true;

/** ",1,2"; or "0,1,2", which as a sample would not come before the next. */
function isNumberedHeading(row: Row, next: Row, places: number[]): boolean {
  const [corner = "", ...names] = places.map((at) => row.cells[at] ?? "");
  if (corner === "") return names.every((name) => /^\d$/.test(name));
  const counts =
    names.length > 0 && names.every((name, at) => name === String(Number(corner) + at + 1));
  const nextTime = Number(next.cells[places[0] ?? 0]?.replace(",", "."));
  return (
    /^[01]$/.test(corner) &&
    counts &&
    nextTime <= Number(corner) &&
    next.cells.some((cell) => /[.,]/.test(cell))
  );
}

/** A sample with a typing error in it must not pass for a heading. */
function refuseDamagedFirstRow(above: Row[], places: number[]): void {
  const [before, last] = [above.at(-2), above.at(-1)];
  if (!last || isComment(last.text) || last.cells.some(fieldIn)) return;
  const cells = places.map((at) => last.cells[at] ?? "");
  const damaged = cells.find((cell) => cell && !isValue(cell));
  if (damaged === undefined) return;
  const underHeading = before && places.every((at) => before.cells[at]);
  const hasSample = cells.some((cell) => isNumber(cell) && !/^\d$/.test(cell));
  const nearlyNumber = /\d[.,]\d+(e[-+]?\d+)?$|^[-+]?\d*[.,]\d/i.test(damaged);
  const isDamaged =
    places.length === 1
      ? underHeading && nearlyNumber
      : isNumber(cells[0] ?? "") || (hasSample && (underHeading || nearlyNumber));
  const isLogicRow = isHeading(before, places) && cells.some(isNumber) && !cells.some(saysWhatItIs);
  if (isDamaged || isLogicRow) throw notANumber(last.number, damaged);
}

export function notANumber(line: number, cell: string): Error {
  return isValue(cell)
    ? atLine(
        line,
        `${quoted(cell)} does not have the decimal mark of the other numbers.`,
        'Correct it; or, if it groups thousands, give decimal: "." or "," for the mark in use.',
        "decimal",
      )
    : atLine(line, `${quoted(cell)} is not a number.`, "Correct it, or empty it if it is missing.");
}
