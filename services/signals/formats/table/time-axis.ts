import type { ReadOptions } from "../../../../protocols/model/signals.js";
import { heldAxis } from "../../held.js";
import { shifted, tidy } from "../../numbers.js";
import { shortestStep } from "../../resample.js";
import type { TimeAxis } from "../../waveform.js";
import type { TableLayout } from "./table-layout.js";
import { atLine, quoted } from "../problems.js";
import type { Filled, Roles } from "./roles.js";
import type { Block } from "./segments.js";
import { countsByOne, evenAxis } from "./spacing.js";
import type { Table } from "./table.js";

const GIVE_INTERVAL = "Give sampleIntervalS, the seconds from one sample to the next";

const needsInterval = (line: number, what: string, remedy = `${GIVE_INTERVAL}.`): Error =>
  atLine(line, what, remedy, "sampleIntervalS");

/** Whether the rows are a list of changes. */
export type Holding = "always" | "if uneven" | "never";

/** When each row of `block` was sampled. What had to be assumed is added to the layout's notes. */
export function timeAxis(
  layout: TableLayout,
  table: Table,
  roles: Roles,
  block: Block,
  options: ReadOptions & { holding: Holding },
): TimeAxis {
  const { time, index } = roles;
  const { fields, notes } = layout;
  const rowsOf = ({ values }: Filled): Float64Array => values.subarray(block.from, block.to);
  const line = table.lineOf(block.from);

  if (time && options.sampleIntervalS !== undefined) {
    const startS = isInSeconds(time) ? rowsOf(time)[0] : 0;
    return {
      sampleIntervalS: options.sampleIntervalS,
      startTimeS: Number.isFinite(startS) ? (startS ?? 0) : 0,
    };
  }
  const clock = time ?? index;
  const gap = clock ? firstGap(rowsOf(clock)) : -1;
  if (gap >= 0) {
    throw needsInterval(
      table.lineOf(block.from + gap),
      "this sample has no time.",
      `Correct it. Or: ${GIVE_INTERVAL}.`,
    );
  }
  if (time) return fromTimes(inSeconds(rowsOf(time), time, layout), layout, line, options.holding);

  const sampleIntervalS = options.sampleIntervalS ?? fields.intervalS;
  if (sampleIntervalS === undefined) {
    throw needsInterval(
      line,
      "the samples have no column of times, and the file states no sample rate.",
      `${GIVE_INTERVAL}; or timeColumn, counting from 1, if a column does hold seconds.`,
    );
  }
  if (options.sampleIntervalS === undefined && fields.statesOnlyClock) {
    notes.push(
      "CLOCK is taken as the sample interval. If it is time per division, give sampleIntervalS.",
    );
  }
  const counts = index && rowsOf(index);
  // With a stated start, the index counts from there, even if the first rows have been cut.
  const first = counts?.[0] ?? 0;
  const startS =
    (fields.startS ?? 0) +
    (first === 1 && fields.startS === undefined ? 0 : first) * sampleIntervalS;
  if (!counts || counts.length < 2 || countsByOne(counts))
    return { sampleIntervalS, startTimeS: tidy(startS) };
  return fromTimes(
    counts.map((count) => startS + (count - first) * sampleIntervalS),
    layout,
    line,
    options.holding,
  );
}

function firstGap(times: Float64Array): number {
  for (let at = 0; at < times.length; at++) if (!Number.isFinite(times[at])) return at;
  return -1;
}

const isInSeconds = ({ unit }: Filled): boolean => (unit?.base ?? "s") === "s";

function inSeconds(
  times: Float64Array,
  column: Filled,
  { fields, firstLine, notes }: TableLayout,
): Float64Array {
  if (column.unit && !isInSeconds(column)) {
    const what = `${quoted(column.unit.base)} is not a unit of time.`;
    throw needsInterval(column.line ?? firstLine, what);
  }
  if (column.unit ?? column.unitInCells) return times;

  // With no unit at all, a stated interval that is a thousand times smaller gives the unit away.
  const meanStep = ((times.at(-1) ?? 0) - (times[0] ?? 0)) / (times.length - 1);
  const powerOf = (step: number): number | undefined =>
    [0, -3, -6, -9].find(
      (power) => Math.abs((step * 10 ** power) / (fields.intervalS ?? 0) - 1) < 0.001,
    );
  const implied = fields.intervalS && (powerOf(meanStep) ?? powerOf(shortestStep(times)));
  const shift = fields.timeUnit?.base === "s" ? fields.timeUnit.shift : implied;
  if (shift === undefined) {
    notes.push(`Column ${column.place + 1} is taken as time in seconds; the file gives no unit.`);
  }
  return shift ? times.map((value) => shifted(value, shift)) : times;
}

function fromTimes(
  times: Float64Array,
  { fields, notes }: TableLayout,
  line: number,
  holding: Holding,
): TimeAxis {
  const startTimeS = times[0] ?? 0;
  const spanS = (times.at(-1) ?? 0) - startTimeS;
  const statedS = fields.intervalS;
  if (!(spanS > 0 && Number.isFinite(spanS))) {
    if (statedS !== undefined) return { startTimeS, sampleIntervalS: statedS };
    throw needsInterval(line, "the times from here on do not advance.");
  }
  const even = holding === "always" ? undefined : evenAxis(times);
  if (!even) {
    if (holding !== "never") {
      notes.push("The rows are a list of changes: each holds until the next.");
      return heldAxis(times, spanS);
    }
    notes.push("The samples are not evenly spaced; sampleIntervalS is their mean spacing.");
    return { startTimeS, sampleIntervalS: tidy(spanS / (times.length - 1)), timesS: times };
  }
  if (even.coarse)
    notes.push("The times have too few digits, so an even spacing is fitted to them.");
  const tolerance = even.coarse ? 0.01 : 0.05 / times.length;
  const agrees = statedS !== undefined && Math.abs(even.sampleIntervalS / statedS - 1) < tolerance;
  return { startTimeS: even.startTimeS, sampleIntervalS: agrees ? statedS : even.sampleIntervalS };
}
