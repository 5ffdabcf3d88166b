// Decides which columns are time and which are channels: by heading, and failing that by content.
import type { ReadOptions } from "../../../../protocols/model/signals.js";
import type { Column } from "./labels.js";
import type { TableLayout } from "./table-layout.js";
import { atLine, Unreadable } from "../problems.js";
import { countsByOne, evenAxis, restarts } from "./spacing.js";
import type { Table } from "./table.js";

export interface Filled extends Column {
  values: Float64Array;
}

export interface Roles {
  time?: Filled | undefined;
  index?: Filled | undefined;
  segment?: Filled | undefined;
  channels: Filled[];
}

export function assignRoles(layout: TableLayout, table: Table, options: ReadOptions): Roles {
  const columns = layout.columns.map((column, at): Filled => {
    const cellRole = column.unitInCells && (column.unitInCells.base === "s" ? "time" : "channel");
    return { ...column, role: column.role ?? cellRole, values: table.values(at) };
  });
  const withRole = (role: Column["role"]): Filled[] =>
    columns.filter((column) => column.role === role);

  if (options.timeColumn === undefined) guessRoles(columns, layout, options);
  else if (options.timeColumn === 0) for (const column of withRole("time")) column.role = "channel";
  else chosenColumn(columns, options.timeColumn).role = "time";

  const time = options.timeColumn ? chosenColumn(columns, options.timeColumn) : withRole("time")[0];
  // Channels that were saved side by side each bring a copy of the times, with no heading.
  for (const column of withRole(undefined)) {
    const afterGap = !columns.some(({ place }) => place === column.place - 1);
    const isBeside = afterGap && layout.ignored.size > 0;
    if (
      time &&
      (isBeside
        ? evenAxis(column.values)
        : layout.fields.has("waveformData") && isCopyOf(time, column))
    )
      column.role = "time";
  }
  const index = withRole("index")[0];
  if (time && index) turnCountdown(time, index, layout);
  const channels = columns.filter(({ role }) => role === undefined || role === "channel");
  return {
    time,
    index,
    segment: withRole("segment")[0],
    channels: time ? timedBy(time, withRole("time"), channels, table, options) : channels,
  };
}

const isCopyOf = (time: Filled, { values }: Filled): boolean =>
  values.every((value, row) => value === time.values[row]);

/** Owon's VDS software numbers its rows in order, but writes each time with the wrong sign. */
function turnCountdown({ values, place }: Filled, index: Filled, { notes }: TableLayout): void {
  const falls = values.every((value, row) => row === 0 || value < (values[row - 1] as number));
  if (!falls || !countsByOne(index.values)) return;
  values.forEach((value, row) => (values[row] = 0 - value));
  notes.push(`Column ${place + 1} counts down while the rows count up, so its sign is turned.`);
}

function chosenColumn(columns: Filled[], number: number): Filled {
  const chosen = columns.find(({ place }) => place === number - 1);
  if (chosen) return chosen;
  throw new Unreadable(
    `column ${number} holds no numbers.`,
    `Give timeColumn as one of ${columns.map(({ place }) => place + 1).join(", ")}, or 0 for none.`,
    "timeColumn",
  );
}

/** Only the leading columns are candidates: further right, a ramp is a signal. */
function guessRoles(columns: Filled[], layout: TableLayout, options: ReadOptions): void {
  const statedS = layout.fields.intervalS;
  for (const column of columns.slice(0, -1)) {
    if (column.role === "time" && !Number.isInteger(column.values[1])) return;
    const run = column.values.subarray(0, restarts(column.values)[0]);
    const hasTime = columns.some(({ role }) => role === "time");
    if (column.role === "time" && !column.unit && countsByOne(run)) {
      if (statedS !== undefined || /^x/i.test(column.name)) column.role = "index";
    } else if (
      column.role === undefined &&
      countsByOne(run) &&
      run.length >= Math.min(8, column.values.length)
    ) {
      column.role = "index";
    } else if (column.role === undefined && !hasTime) {
      if (looksLikeTime(run, column, layout, options)) column.role = "time";
    }
    if (column.role !== "index" && column.role !== "segment") return;
  }
}

function looksLikeTime(
  run: Float64Array,
  column: Filled,
  layout: TableLayout,
  options: ReadOptions,
): boolean {
  const whole = run.length === column.values.length;
  const axis = whole || run.length >= 8 ? evenAxis(run) : undefined;
  const statedS = layout.fields.intervalS;
  const agrees =
    statedS === undefined || Math.abs((axis?.sampleIntervalS ?? 0) / statedS - 1) < 0.01;
  // A slow signal on a coarse converter also climbs in even stairs, but they are long ones.
  const climbs = new Set(run.subarray(0, 1000)).size * 20 > Math.min(run.length, 1000);
  if (axis && agrees && (climbs || statedS !== undefined)) return true;

  const knowsInterval = statedS !== undefined || options.sampleIntervalS !== undefined;
  const rises = whole && (run.at(-1) ?? 0) > (run[0] ?? 0);
  if (!rises || (knowsInterval && !climbs)) return false;
  throw atLine(
    layout.firstLine,
    `column ${column.place + 1} only rises, but nothing shows whether it is time or a signal.`,
    `Give timeColumn: ${column.place + 1} if it is time in seconds, or timeColumn: 0 with sampleIntervalS.`,
    "timeColumn",
  );
}

/** Leaves out the channels that follow another column of times, where that one differs. */
function timedBy(
  time: Filled,
  clocks: Filled[],
  channels: Filled[],
  table: Table,
  options: ReadOptions,
): Filled[] {
  const toleranceS = Math.abs((time.values.at(-1) ?? 0) - (time.values[0] ?? 0)) / table.rows / 2;
  const differsAt = ({ values }: Filled): number =>
    values.findIndex((timeS, at) => Math.abs(timeS - (time.values[at] ?? 0)) > toleranceS);
  return channels.filter((channel) => {
    const clock = clocks.findLast(({ place }) => place < channel.place) ?? time;
    const row = clock === time ? -1 : differsAt(clock);
    if (row < 0 || options.timeColumn !== undefined) return row < 0;
    const [one, other] = [time.place + 1, clock.place + 1];
    throw atLine(
      table.lineOf(row),
      `columns ${one} and ${other} are both times, and they differ.`,
      `Give timeColumn: ${one} or ${other} to read the channels that go with one of them.`,
      "timeColumn",
    );
  });
}
