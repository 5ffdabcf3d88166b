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

/**
 * Reads rows from `start` until one is not plain or the sink is full, and says where it stopped.
 * `bytes` ends with a line end.
 * This stays one long function: its pieces would have to allocate pairs to return, and the calls
 * alone would cost a quarter of its time.
 */
export function readPlainRows(bytes: Buffer, start: number, plan: Plan, sink: Sink): number {
  const { separator, decimal, targets, shifts } = plan;
  const { columns } = sink;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const lastQuad = bytes.length - 4;
  const capacity = columns[0]?.length ?? 0;
  let row = sink.rows;
  rows: for (; start < bytes.length && row < capacity; row++) {
    let at = start;
    let byte = 0;
    for (let place = 0; place < targets.length; place++) {
      if (place > 0) {
        if (byte !== separator) break rows;
        at++;
      }
      for (byte = view.getUint8(at); byte === SPACE;) byte = view.getUint8(++at);
      const column = targets[place] as number;
      if (column < 0) {
        if (column === IGNORED && (at = skipCell(bytes, at, separator)) < 0) break rows;
        byte = view.getUint8(at);
        continue;
      }
      const inQuotes = byte === QUOTE;
      if (inQuotes) byte = view.getUint8(++at);
      const isNegative = byte === MINUS;
      if (isNegative || byte === PLUS) byte = view.getUint8(++at);

      const first = at;
      let mantissa = 0;
      for (; (byte ^ ZERO) < 10; byte = view.getUint8(++at))
        mantissa = (Math.imul(mantissa, 10) + (byte ^ ZERO)) | 0;
      let digits = at - first;
      if (digits === 0) break rows;
      let power = shifts[column] as number;
      if (byte === decimal) {
        const fraction = ++at;
        for (; at <= lastQuad; at += 4) {
          // Four digits at once: a byte is a digit if it stays below 16 when 6 is added.
          const quad = view.getInt32(at, true) ^ 0x30303030;
          if (((quad | ((quad + 0x06060606) | 0)) & 0xf0f0f0f0) !== 0) break;
          const pairs = (Math.imul(quad, 10) + (quad >>> 8)) & 0x00ff00ff;
          mantissa = (Math.imul(mantissa, 10_000) + (Math.imul(pairs, 0x00640001) >>> 16)) | 0;
        }
        for (byte = view.getUint8(at); (byte ^ ZERO) < 10; byte = view.getUint8(++at))
          mantissa = (Math.imul(mantissa, 10) + (byte ^ ZERO)) | 0;
        digits += at - fraction;
        power -= at - fraction;
      }
      const end = at;
      if ((byte | 0x20) === LOWER_E) {
        byte = view.getUint8(++at);
        const isSmall = byte === MINUS;
        if (isSmall || byte === PLUS) byte = view.getUint8(++at);
        const before = at;
        let exponent = 0;
        for (; (byte ^ ZERO) < 10; byte = view.getUint8(++at))
          exponent = (Math.imul(exponent, 10) + (byte ^ ZERO)) | 0;
        if (at === before || at > before + 4) break rows;
        power = isSmall ? power - exponent : power + exponent;
      } else if (byte === LOWER_X && at === first + 1 && mantissa === 0) {
        // Rigol writes its logic channels in hexadecimal, in files of millions of rows.
        for (
          byte = view.getUint8(++at);
          (HEX_DIGITS[byte] as number) >= 0;
          byte = view.getUint8(++at)
        )
          mantissa = (mantissa << 4) | (HEX_DIGITS[byte] as number);
        if (at === end + 1 || at > end + 8 || isNegative || power !== 0) break rows;
      }

      // The mantissa and the power are both exact, so one division rounds correctly.
      const size =
        digits <= SHORT_DIGITS && power <= 0 && power >= -22
          ? mantissa / (POWERS[0 - power] as number)
          : unusualNumber(bytes, first, end, power);
      (columns[column] as Float64Array)[row] = isNegative ? -size : size;
      if (inQuotes) {
        if (byte !== QUOTE) break rows;
        byte = view.getUint8(++at);
      }
      while (byte === SPACE && separator !== SPACE) byte = view.getUint8(++at);
    }
    while (byte === separator || byte === SPACE || byte === TAB) byte = view.getUint8(++at);
    if (byte !== LF && byte !== CR) break;
    start = at + (byte === CR && bytes[at + 1] === LF ? 2 : 1);
  }
  sink.rows = row;
  return start;
}

function skipCell(bytes: Buffer, at: number, separator: number): number {
  // A quote may hide a separator, and these may begin a comment.
  for (let byte = bytes[at]; byte !== separator && byte !== LF && byte !== CR; byte = bytes[++at]) {
    if (byte === QUOTE || byte === 0x23 || byte === 0x3b || byte === undefined) return -1;
  }
  return at;
}

function unusualNumber(bytes: Buffer, from: number, to: number, power: number): number {
  const value = longNumber(bytes, from, to, power);
  if (!Number.isNaN(value)) return value;
  return withScpiMarks(Number(`${bytes.toString("latin1", from, to).replace(/\D/, "")}e${power}`));
}
