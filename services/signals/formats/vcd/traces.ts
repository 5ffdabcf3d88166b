// Gathers the changes of one variable of a value change dump, and gives them as channels.
import { NO_UNIT, type Channel } from "../../waveform.js";
import { LogicBuilder } from "../logic.js";
import type { Variable } from "./header.js";

export interface Trace {
  /** The memory that `rows` rows will take. */
  bytesFor(rows: number): number;
  /** `value` is a real's number, or else the digits of a bit or a vector. */
  set(row: number, value: string | number): void;
  channels(rows: number): Channel[];
}

export const traceOf = (variable: Variable): Trace =>
  variable.kind === "number" ? numberTrace(variable) : bitsTrace(variable);

/** VHDL simulators write L and H for a line that is weakly pulled. */
function levelOf(digit: string | undefined): number {
  if (digit === "0" || digit === "l" || digit === "L") return 0;
  return digit === "1" || digit === "h" || digit === "H" ? 1 : NaN;
}

/** The lowest bit comes first, as a logic analyzer numbers its lines. */
function bitsTrace({ name, width, range: [first, last] = [width - 1, 0] }: Variable): Trace {
  const lines = Array.from({ length: width }, () => new LogicBuilder());
  const nameOf = (bit: number): string =>
    width === 1 ? name : `${name}[${first < last ? last - bit : last + bit}]`;
  return {
    bytesFor: () => lines.reduce((sum, line) => sum + line.byteLength, 0),
    set(row, value) {
      const digits = String(value);
      // A short vector is widened with zeros, unless it begins with X or Z.
      const fill = Number.isNaN(levelOf(digits[0])) ? NaN : 0;
      lines.forEach((line, bit) => {
        line.set(row, bit < digits.length ? levelOf(digits[digits.length - 1 - bit]) : fill);
      });
    },
    channels: (rows) => lines.map((line, bit) => line.finish(nameOf(bit), rows)),
  };
}

function numberTrace({ name, width }: Variable): Trace {
  const [starts, values]: [number[], number[]] = [[], []];
  const integerOf = (digits: string): number => {
    if (!/^[01]+$/.test(digits)) return NaN;
    const isNegative = width > 1 && digits.length === width && digits.startsWith("1");
    return Number(isNegative ? BigInt.asIntN(width, BigInt(`0b${digits}`)) : `0b${digits}`);
  };
  return {
    bytesFor: (rows) => 8 * rows + 16 * starts.length,
    set(row, value) {
      starts.push(row);
      values.push(typeof value === "number" ? value : integerOf(value));
    },
    channels(rows) {
      const samples = new Float64Array(rows).fill(NaN, 0, starts[0]);
      values.forEach((value, at) => samples.fill(value, starts[at], starts[at + 1]));
      return [{ name, unit: NO_UNIT, samples }];
    },
  };
}
