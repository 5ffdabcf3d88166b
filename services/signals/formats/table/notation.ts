// Works out a table's separator and decimal mark from its first lines.
import type { ReadOptions } from "../../../../protocols/model/signals.js";
import {
  couldBeEither,
  isComment,
  isNumber,
  isValue,
  splitCells,
  type Line,
  type Notation,
} from "./cells.js";
import { saysWhatItIs } from "./labels.js";
import { atLine, noSamples, quoted } from "../problems.js";

const GIVE_DECIMAL = 'Give decimal: "," if the comma is a decimal mark, or "." if it is not.';

export function detectNotation(lines: Line[], { decimal }: ReadOptions): Notation {
  const table = lines.filter(({ text }) => !isComment(text));
  const numeric = table.filter(({ text }) => /\p{Nd}/u.test(text));
  const wordless = numeric.filter(({ text }) => !/\p{L}{3}/u.test(text));
  // Words mark metadata, unless every row has them, as a remark or a unit.
  const rows = wordless.length * 4 > numeric.length || wordless.length > 2 ? wordless : numeric;
  const body = rows.slice(-200);
  if (body.length === 0) throw noSamples();

  const separator = bestSeparator(body);
  const given = decimal && { decimal, certain: true };
  if (separator === "," && looksCutAtDecimals(body)) {
    const asDecimal = given ? decimal === "," : commasAreDecimal(table, body);
    const oneColumn = body.every(({ text }) => text.split(",").length <= 2);
    if (asDecimal) return { separator: oneColumn ? "" : ",", decimal: ",", certain: true };
  }
  return { separator, ...(given ?? { decimal: decimalMark(rows, separator) }) };
}

/** The separator that leaves the greatest share of cells as values. */
function bestSeparator(body: Line[]): string {
  const present = ["\t", ";", ",", "|", " "].filter(
    (separator) =>
      body.filter(({ text }) => splitCells(text, separator).length > 1).length * 2 > body.length,
  );
  let best = { separator: "", share: 0 };
  for (const separator of [...present, ""]) {
    const cells = body.flatMap(({ text }) => splitCells(text, separator)).filter(Boolean);
    // A decimal comma, or a date, makes a wrong separator look half right.
    const handicap = { ",": 0.01, " ": 0.02, "": 0.03 }[separator] ?? 0;
    const broken = separator === "," || separator === " " ? /[;\t]./ : /^$/;
    const values = cells.filter(isValue).length - cells.filter((cell) => broken.test(cell)).length;
    const share = values / cells.length - handicap;
    if (share > best.share) best = { separator, share };
  }
  return best.separator;
}

/** "12,5" may be two integers, and "0,1,12,5" four. */
function looksCutAtDecimals(body: Line[]): boolean {
  const number = String.raw`\s*[-+−]?\d+,\d+(e[-+]?\d+)?\s*`;
  const pairs = new RegExp(`^${number}(,${number})*$`, "i");
  const whole = /^\s*[-+−]?\d+\s*$/;
  return body.every(({ text }) => pairs.test(text) || whole.test(text));
}

function commasAreDecimal(table: Line[], body: Line[]): boolean {
  const widest = body.reduce((a, b) =>
    b.text.split(",").length > a.text.split(",").length ? b : a,
  );
  const width = widest.text.split(",").length;
  const heading = table.findLast(
    ({ number, text }) => number < widest.number && /\p{L}{2}|^\D+$|^\p{L}\d/u.test(text),
  );
  const names = heading ? splitCells(heading.text, ",").filter(Boolean) : [];
  if (names.length >= width) return false;
  if (names.length * 2 === width && names.every(saysWhatItIs)) return true;
  // No integer is written 05 or -0.
  if (table.some(({ text }) => !/\p{L}{2}/u.test(text) && /,0\d|(^|,)\s*[-−]0,/.test(text)))
    return true;
  const firsts = body.map(({ text }) => Number.parseInt(text));
  if (firsts.length > 2 && firsts.every((value, at) => value === (firsts[0] ?? 0) + at))
    return false;
  const what = `in ${quoted(widest.text)}, a comma may part columns or be a decimal mark.`;
  throw atLine(widest.number, what, GIVE_DECIMAL, "decimal");
}

function decimalMark(body: Line[], separator: string): "." | "," {
  let [points, commas] = [0, 0];
  let doubt: { line: number; cell: string } | undefined;
  for (const { number, text } of body) {
    for (const cell of splitCells(text, separator).filter(isNumber)) {
      const marks = cell.match(/[.,]/g) ?? [];
      const last = marks.at(-1);
      if (last === undefined) continue;
      if (couldBeEither(cell)) doubt ??= last === "," ? { line: number, cell } : undefined;
      // A mark that comes twice groups thousands, so the decimal mark is the other one.
      else if ((last === ".") !== (marks.at(-2) === last)) points++;
      else commas++;
    }
  }
  if (doubt && points + commas === 0) {
    const what = `${quoted(doubt.cell)} may have a decimal comma, or a comma between thousands.`;
    throw atLine(doubt.line, what, GIVE_DECIMAL, "decimal");
  }
  return commas > points ? "," : ".";
}
