// Turns a table's columns into channels: their names, their units, and whether they are logic.
import { shifted, tidy } from "../../numbers.js";
import {
  CODES,
  NO_UNIT,
  type AnalogChannel,
  type Channel,
  type LogicChannel,
} from "../../waveform.js";
import { LogicBuilder } from "../logic.js";
import { saysNothing } from "./labels.js";
import type { TableLayout } from "./table-layout.js";
import type { Filled, Roles } from "./roles.js";
import type { Block } from "./segments.js";
import { evenAxis } from "./spacing.js";
import type { Holding } from "./time-axis.js";
import { LOGIC, unitCell, type Unit } from "./units.js";

/** A column of one block, with the unit that the file states for it, if any. */
interface Signal {
  name: string;
  unit: string | undefined;
  samples: Float64Array;
}

/** What an oscilloscope calls its inputs, and other names that can only mean a voltage. */
const voltageName =
  /^((c|ch|chan|channel|kanal|canal|канал|math|ref|a)[ _]?(\d+|[a-h])|\d+|v|u)$|volt|\d ?v\d?\b|^(ampl|probe|v_?(in|out|dc|ac|cc|dd)$)/i;
/** Saleae's programs write this heading, and their analog channels are in volts. */
const SALEAE_TIME = /^time ?\[s\]$/i;
/** A mixed-signal oscilloscope writes a pod of lines as one number, under a heading such as D7-D0. */
const POD = /^D(\d\d?)[-–_ ]+D(\d\d?)$/i;
const GW_INSTEK_CODES_PER_DIV = 25;

export function channelsOf(
  layout: TableLayout,
  { channels: columns, time, index }: Roles,
  blocks: Block[],
): { channels: Channel[]; holding: Holding } {
  const isCoded = layout.fields.has("waveformData") && layout.fields.has("other") && !time;
  const signals = blocks.flatMap((block) =>
    columns.map((_, at) => {
      const signal = signalOf(columns, at, block, layout);
      return isCoded && signal.samples.every(isWholeOrMissing)
        ? fromCodes(signal, at, layout)
        : signal;
    }),
  );
  const isSaleae = SALEAE_TIME.test(time?.label ?? "");
  const levels = signals.map(({ name, unit = LOGIC, samples }) =>
    unit === LOGIC && !POD.test(name) ? levelCount(samples) : Infinity,
  );
  const onlyBits = levels.every((count) => count <= 2) && (isSaleae || levels.includes(2));
  const isVoltage = ({ name }: Signal): boolean => isSaleae || voltageName.test(name);
  // An oscilloscope's channel may read 0 V and 1 V, but not at uneven times.
  const isUneven = ({ values }: Filled): boolean => {
    const even = evenAxis(values);
    return !even || (even.coarse === true && mostRowsChange(signals));
  };
  const clock = time ?? index;
  const areLogicNames = isSaleae || (onlyBits && clock !== undefined && isUneven(clock));
  const isLine = ({ name, unit }: Signal, at: number): boolean =>
    unit === LOGIC
      ? levels[at] !== Infinity
      : (onlyBits || levels[at] === 2) && (areLogicNames || !voltageName.test(name));

  const onlyLines = signals.every(isLine);
  const channels = signals.flatMap((signal, at): Channel[] => {
    const { name, samples } = signal;
    return (
      podLines(signal) ?? [
        isLine(signal, at) ? lineOf(name, samples, 0) : withUnit(signal, isVoltage(signal), layout),
      ]
    );
  });
  const isList = time?.holds === true || (onlyLines && mostRowsChange(signals));
  return { channels, holding: isList ? "always" : onlyLines ? "if uneven" : "never" };
}

function signalOf(columns: Filled[], at: number, block: Block, { fields }: TableLayout): Signal {
  const column = columns[at] as Filled;
  const [names, units] = [fields.list("names"), fields.list("units")];
  const own = saysNothing.test(column.name) ? "" : column.name;
  const listed = names.length === columns.length ? names[at] : undefined;
  const name = block.channel ?? (own || listed || column.name || `CH${at + 1}`);
  const samples = column.values.subarray(block.from, block.to);
  const unit = column.unit ?? column.unitInCells;
  if (unit) return { name, unit: unit.base, samples };
  const stated = unitCell(units[at] ?? (units.length === 1 ? units[0] : "") ?? "");
  return stated ? { name, ...scaled(samples, stated) } : { name, unit: undefined, samples };
}

function scaled(samples: Float64Array, { base, shift }: Unit): Omit<AnalogChannel, "name"> {
  if (shift !== 0) samples.forEach((value, row) => (samples[row] = shifted(value, shift)));
  return { unit: base, samples };
}

const isWholeOrMissing = (value: number): boolean => !(Math.abs(value % 1) > 0);

function note({ notes }: TableLayout, text: string): void {
  if (!notes.includes(text)) notes.push(text);
}

/** GW Instek's files with no column of times hold converter codes, though they state volts. */
function fromCodes(signal: Signal, at: number, layout: TableLayout): Signal {
  const perDiv = layout.fields.numbers("verticalScale")[at] ?? NaN;
  if (!(perDiv > 0)) return { ...signal, unit: CODES };
  note(
    layout,
    `The values are converter codes, and are scaled by Vertical Scale / ${GW_INSTEK_CODES_PER_DIV}.`,
  );
  const perCode = perDiv / GW_INSTEK_CODES_PER_DIV;
  const known = new Map<number, number>();
  const valueOf = (code: number): number => {
    if (!known.has(code)) known.set(code, tidy(code * perCode));
    return known.get(code) as number;
  };
  return { ...signal, samples: signal.samples.map(valueOf) };
}

function withUnit(
  { name, unit, samples }: Signal,
  isVoltage: boolean,
  layout: TableLayout,
): AnalogChannel {
  // Hantek's DSO5000 files give no unit, only µV per division; values far off screen are mV.
  const voltsPerDiv = (layout.fields.integer("voltbase") ?? NaN) / 1e6;
  const exceeds = (limit: number): boolean =>
    samples.some((value) => Number.isFinite(value) && Math.abs(value) > limit);
  if (unit === undefined && voltsPerDiv > 0 && exceeds(30 * voltsPerDiv)) {
    note(layout, "Values with no unit are taken as millivolts, to fit voltbase.");
    return { name, ...scaled(samples, { base: "V", shift: -3 }) };
  }
  const looksCoded = (): boolean =>
    samples.length >= 16 && samples.every(isWholeOrMissing) && exceeds(60);
  const settled = unit ?? (!isVoltage ? NO_UNIT : looksCoded() ? CODES : "V");
  if (settled === NO_UNIT) note(layout, `The file gives no unit for ${name}.`);
  else if (settled === CODES)
    note(layout, `${name} looks like a converter's codes; the file gives no scale for them.`);
  else if (unit === undefined) note(layout, "Values with no unit are taken as volts.");
  return { name, unit: settled, samples };
}

/** How many of 0 and 1 are among the samples; Infinity if any other number is. */
function levelCount(samples: Float64Array): number {
  let seen = 0;
  for (const value of samples) {
    if (value === 0 || value === 1) seen |= 1 << value;
    else if (!Number.isNaN(value)) return Infinity;
  }
  return (seen & 1) + (seen >> 1);
}

/** The first and last rows of a list of changes need not be changes. */
function mostRowsChange(signals: Signal[]): boolean {
  const rows = signals[0]?.samples.length ?? 0;
  let repeats = 0;
  for (let row = 1; row < rows - 1 && repeats * 10 <= rows; row++)
    if (signals.every(({ samples }) => samples[row] === samples[row - 1])) repeats++;
  return repeats * 10 <= rows;
}

/** One bit of each sample. */
function lineOf(name: string, samples: Float64Array, bit: number): LogicChannel {
  const line = new LogicBuilder();
  for (let row = 0; row < samples.length; row++) {
    const value = samples[row] as number;
    if (value !== samples[row - 1])
      line.set(row, Number.isFinite(value) ? (value >>> bit) & 1 : NaN);
  }
  return line.finish(name, samples.length);
}

function podLines({ name, samples }: Signal): LogicChannel[] | undefined {
  const ends = POD.exec(name)?.slice(1).map(Number) ?? [];
  const [lowest, length] = [Math.min(...ends), Math.max(...ends) - Math.min(...ends) + 1];
  const fits = (value: number): boolean =>
    isWholeOrMissing(value) && !(value < 0 || value >= 2 ** length);
  if (![4, 8, 16].includes(length) || !samples.every(fits)) return undefined;
  return Array.from({ length }, (_, bit) => lineOf(`D${lowest + bit}`, samples, bit));
}
