// A file may hold several acquisitions, or several channels, one below another.
import { notANumber } from "./layout.js";
import type { TableLayout } from "./table-layout.js";
import { atLine, Unreadable } from "../problems.js";
import type { Roles } from "./roles.js";
import { restarts } from "./spacing.js";
import type { Table } from "./table.js";

export interface Block {
  from: number;
  to: number;
  /** Set where the blocks are channels of one acquisition. */
  channel?: string | undefined;
}

/** The rows to read: one block, or one for each stacked channel. */
export function chooseBlocks(
  layout: TableLayout,
  table: Table,
  roles: Roles,
  segment?: number,
): Block[] {
  const starts = blockStarts(layout, table, roles);
  const names = new Map(table.interruptions.map(({ row, channel }) => [row, channel]));
  names.set(0, layout.fields.list("names")[0]);
  const blocks = starts.map((from, at) => ({
    from,
    to: starts[at + 1] ?? table.rows,
    channel: names.get(from),
  }));
  const areChannels =
    roles.channels.length === 1 &&
    blocks.length > 1 &&
    new Set(blocks.map(({ channel }) => channel)).size === blocks.length &&
    blocks.every(({ from, to, channel }) => channel && to - from === blocks[0]?.to);
  if (areChannels && segment === undefined) return blocks;

  const [, second] = starts;
  const remedy = `Give segment: a number from 1 to ${blocks.length}.`;
  if (second !== undefined && segment === undefined) {
    const line =
      table.interruptions.find(({ row }) => row === second)?.line ?? table.lineOf(second);
    if (blocks.length * 2 > table.rows) {
      const sort = "Sort the rows by time, or name the right column with timeColumn.";
      throw atLine(line, "time runs backwards.", sort, "timeColumn");
    }
    const what = `the samples start again here; the file holds ${blocks.length} segments.`;
    throw atLine(line, what, remedy, "segment");
  }
  const chosen = blocks[(segment ?? 1) - 1];
  if (!chosen) throw new Unreadable(`it has no segment ${segment}.`, remedy, "segment");
  return [{ ...chosen, channel: areChannels ? chosen.channel : undefined }];
}

function blockStarts(
  { fields }: TableLayout,
  table: Table,
  { time, index, segment }: Roles,
): number[] {
  const clock = time ?? index;
  const starts = new Set([0, ...(clock ? restarts(clock.values) : [])]);
  segment?.values.forEach((number, row) => {
    if (row > 0 && number !== segment.values[row - 1]) starts.add(row);
  });
  const size = Math.max(2, fields.integer("segmentSize") ?? Infinity);
  if (table.rows % size === 0) for (let row = size; row < table.rows; row += size) starts.add(row);

  for (const { row, line, suspect } of table.interruptions) {
    if (row === table.rows) continue;
    if (suspect !== undefined && !starts.has(row)) throw notANumber(line, suspect);
    starts.add(row);
  }
  return [...starts].sort((a, b) => a - b);
}
