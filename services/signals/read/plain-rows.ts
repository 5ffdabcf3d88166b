// The fast path: rows of plain numbers, from bytes to doubles with no string in between.
// It gives the same values as cells.ts, and leaves to it any row that it is not sure of.
import { withScpiMarks } from "./cells.js";
import { CR, LF } from "./lines.js";

const [TAB, SPACE, QUOTE, PLUS, MINUS, ZERO, NINE, LOWER_E] = [9, 32, 34, 43, 45, 48, 57, 101];

/** In a plan, a place that must be empty, and one that may hold anything. */
export const EMPTY = -1;
export const IGNORED = -2;

/** Each is exact, as is an integer below 2^53, so one division or product rounds correctly. */
const POWERS = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

export interface Plan {
  separator: number;
  decimal: number;
  /** For each place in a row: the column that it fills, or EMPTY or IGNORED. */
  targets: Int32Array;
  /** For each column, the power of ten of its unit. */
  shifts: Int32Array;
}

export interface Sink {
  columns: Float64Array[];
  rows: number;
}

/** Reads rows from `at` until one is not plain or the sink is full, and says where it stopped. */
export function readPlainRows(bytes: Buffer, at: number, plan: Plan, sink: Sink): number {
  const capacity = sink.columns[0]?.length ?? 0;
  while (at < bytes.length && sink.rows < capacity) {
    const next = readRow(bytes, at, plan, sink);
    if (next < 0) break;
    at = next;
    sink.rows++;
  }
  return at;
}

/** Gives the start of the next row, or -1. */
function readRow(bytes: Buffer, at: number, plan: Plan, sink: Sink): number {
  const { separator, targets } = plan;
  for (let place = 0; place < targets.length; place++) {
    if (place > 0 && bytes[at++] !== separator) return -1;
    while (bytes[at] === SPACE) at++;
    const target = targets[place] as number;
    if (target >= 0) at = readNumber(bytes, at, plan, target, sink);
    else if (target === IGNORED) at = skipCell(bytes, at, separator);
    if (at < 0) return -1;
    if (separator !== SPACE) while (bytes[at] === SPACE) at++;
  }
  let byte = bytes[at];
  while (byte === separator || byte === SPACE || byte === TAB) byte = bytes[++at];
  if (byte === LF) return at + 1;
  return byte === CR ? at + (bytes[at + 1] === LF ? 2 : 1) : -1;
}

function skipCell(bytes: Buffer, at: number, separator: number): number {
  // A quote may hide a separator, and these may begin a comment.
  for (let byte = bytes[at]; byte !== separator && byte !== LF && byte !== CR; byte = bytes[++at]) {
    if (byte === QUOTE || byte === 0x23 || byte === 0x3b || byte === undefined) return -1;
  }
  return at;
}

function readNumber(bytes: Buffer, at: number, plan: Plan, column: number, sink: Sink): number {
  const inQuotes = bytes[at] === QUOTE;
  if (inQuotes) at++;
  const start = at;
  let byte = bytes[at] as number;
  const sign = byte === MINUS ? -1 : 1;
  if (byte === MINUS || byte === PLUS) byte = bytes[++at] as number;
  if (byte < ZERO || byte > NINE) return -1;

  let mantissa = 0;
  let power = plan.shifts[column] as number;
  for (; byte >= ZERO && byte <= NINE; byte = bytes[++at] as number) {
    mantissa = mantissa * 10 + (byte - ZERO);
  }
  if (byte === plan.decimal) {
    const point = at;
    for (byte = bytes[++at] as number; byte >= ZERO && byte <= NINE; byte = bytes[++at] as number) {
      mantissa = mantissa * 10 + (byte - ZERO);
    }
    power -= at - point - 1;
  }
  if ((byte | 0x20) === LOWER_E) {
    byte = bytes[++at] as number;
    const negative = byte === MINUS;
    if (negative || byte === PLUS) byte = bytes[++at] as number;
    if (byte < ZERO || byte > NINE) return -1;
    let exponent = 0;
    for (; byte >= ZERO && byte <= NINE && exponent < 1000; byte = bytes[++at] as number) {
      exponent = exponent * 10 + (byte - ZERO);
    }
    power += negative ? -exponent : exponent;
  }

  const samples = sink.columns[column] as Float64Array;
  if (mantissa < 2 ** 53 && power <= 0 && power >= -22) {
    samples[sink.rows] = (sign * mantissa) / (POWERS[-power] as number);
  } else if (mantissa < 2 ** 53 && power > 0 && power <= 20) {
    samples[sink.rows] = sign * mantissa * (POWERS[power] as number);
  } else if (plan.shifts[column] === 0) {
    samples[sink.rows] = withScpiMarks(
      Number(bytes.toString("latin1", start, at).replace(",", ".")),
    );
  } else {
    return -1;
  }
  return !inQuotes ? at : byte === QUOTE ? at + 1 : -1;
}
