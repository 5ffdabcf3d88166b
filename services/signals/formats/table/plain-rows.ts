// The fast path: rows of plain numbers, from bytes to doubles with no string in between.
// It gives the same values as cells.ts, and leaves to it any row that it is not sure of.
import { withScpiMarks } from "./cells.js";
import { longNumber, POWERS } from "./long-numbers.js";

// Plain constants of this module: the compiler folds those, but not ones imported or destructured.
const TAB = 9;
const LF = 10;
const CR = 13;
const SPACE = 32;
const QUOTE = 34;
const PLUS = 43;
const MINUS = 45;
const ZERO = 48;
const LOWER_E = 101;
const LOWER_X = 120;

const HEX_DIGITS = Int8Array.from({ length: 256 }, (_, byte) =>
  "0123456789abcdef".indexOf(String.fromCharCode(byte).toLowerCase()),
);

/** As many digits as fit a 32-bit integer, in which they add up fastest. */
const SHORT_DIGITS = 9;

/** In a plan, a place that must be empty, and one that may hold anything. */
export const EMPTY = -1;
export const IGNORED = -2;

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

/** This stays one long function, because its pieces would have to allocate pairs to return. */
function readNumber(bytes: Buffer, at: number, plan: Plan, column: number, sink: Sink): number {
  const inQuotes = bytes[at] === QUOTE;
  if (inQuotes) at++;
  const sign = bytes[at] === MINUS ? -1 : 1;
  if (sign < 0 || bytes[at] === PLUS) at++;

  const start = at;
  let mantissa = 0;
  let digit = (bytes[at] as number) - ZERO;
  for (; digit >>> 0 < 10; digit = (bytes[++at] as number) - ZERO)
    mantissa = (Math.imul(mantissa, 10) + digit) | 0;
  let digits = at - start;
  if (digits === 0) return -1;
  let power = plan.shifts[column] as number;
  if (digit + ZERO === plan.decimal) {
    const fraction = ++at;
    for (
      digit = (bytes[at] as number) - ZERO;
      digit >>> 0 < 10;
      digit = (bytes[++at] as number) - ZERO
    ) {
      mantissa = (Math.imul(mantissa, 10) + digit) | 0;
    }
    digits += at - fraction;
    power -= at - fraction;
  } else if (
    digit + ZERO === LOWER_X &&
    digits === 1 &&
    mantissa === 0 &&
    sign > 0 &&
    power === 0 &&
    !inQuotes
  )
    return readHex(bytes, at + 1, sink.columns[column] as Float64Array, sink.rows);
  const end = at;
  if (((digit + ZERO) | 0x20) === LOWER_E) {
    const negative = bytes[++at] === MINUS;
    if (negative || bytes[at] === PLUS) at++;
    const first = at;
    let exponent = 0;
    for (
      digit = (bytes[at] as number) - ZERO;
      digit >>> 0 < 10;
      digit = (bytes[++at] as number) - ZERO
    ) {
      exponent = (Math.imul(exponent, 10) + digit) | 0;
    }
    if (at === first || at > first + 4) return -1;
    power = negative ? power - exponent : power + exponent;
  }

  // The mantissa and the power are both exact, so one division rounds correctly.
  const size =
    digits <= SHORT_DIGITS && power <= 0 && power >= -22
      ? mantissa / (POWERS[0 - power] as number)
      : unusualNumber(bytes, start, end, power);
  (sink.columns[column] as Float64Array)[sink.rows] = sign < 0 ? -size : size;
  return !inQuotes ? at : bytes[at] === QUOTE ? at + 1 : -1;
}

/** Rigol writes its logic channels so, in files of millions of rows. */
function readHex(bytes: Buffer, start: number, samples: Float64Array, row: number): number {
  let value = 0;
  for (let at = start; at <= start + 8; at++) {
    const digit = HEX_DIGITS[bytes[at] as number] as number;
    if (digit >= 0) value = 16 * value + digit;
    else {
      samples[row] = value;
      return at > start ? at : -1;
    }
  }
  return -1;
}

function unusualNumber(bytes: Buffer, from: number, to: number, power: number): number {
  const value = longNumber(bytes, from, to, power);
  if (!Number.isNaN(value)) return value;
  return withScpiMarks(Number(`${bytes.toString("latin1", from, to).replace(/\D/, "")}e${power}`));
}
