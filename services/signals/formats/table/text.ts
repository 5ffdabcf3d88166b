import type { FileHandle } from "node:fs/promises";
import type { ReadOptions } from "../../../../protocols/model/signals.js";
import { decodeText, encodingOf } from "../../../../protocols/text/decode.js";
import { slice, type Channel, type Waveform } from "../../waveform.js";
import { readBytes } from "../binary.js";
import { HEAD_BYTES, type Format } from "../format.js";
import { saysNothing } from "./labels.js";
import { detectLayout, type TableLayout } from "./layout.js";
import { lineRuns } from "./lines.js";
import { noSamples } from "../problems.js";
import { assignRoles, type Filled } from "./roles.js";
import { chooseBlocks, type Block } from "./segments.js";
import { Table } from "./table.js";
import { timeAxis } from "./time-axis.js";
import { shifted } from "../../numbers.js";
import { unitCell } from "./units.js";

export const textTable: Format = {
  name: "text",
  // Only UTF-16 has zeros among its other bytes, though any text may be padded with them.
  detect: (head) =>
    encodingOf(head).startsWith("utf-16") || !/\0[^\0]/.test(head.toString("latin1")),
  read: readTable,
};

async function readTable(file: FileHandle, options: ReadOptions): Promise<Waveform> {
  const encoding = encodingOf(await readBytes(file, 0, HEAD_BYTES));
  const head = await readHead(file, encoding);
  const layout = detectLayout(head, options);
  const bytesPerLine = head.length / head.split("\n").length;
  const table = new Table(layout, Math.ceil((1.5 * (await file.stat()).size) / bytesPerLine) + 16);
  for await (const lines of lineRuns(file, encoding)) table.add(lines);

  const footer = table.interruptions.find(({ row }) => row === table.rows);
  if (footer) layout.notes.push(`From line ${footer.line} on, the file is not taken as samples.`);
  const roles = assignRoles(layout, table, options);
  const blocks = chooseBlocks(layout, table, roles, options.segment);
  const channels = blocks.flatMap((block) => channelsOf(roles.channels, block, layout));
  const [block] = blocks;
  if (!block || channels.length === 0) throw noSamples();

  const axis = timeAxis(layout, table, roles, block, options);
  return withoutEmptyEnds({
    sampleCount: block.to - block.from,
    ...axis,
    channels,
    notes: layout.notes,
  });
}

async function readHead(file: FileHandle, encoding: string): Promise<string> {
  let head = "";
  for await (const lines of lineRuns(file, encoding)) {
    head += decodeText(lines, "The waveform");
    if (head.length > 500_000) break;
  }
  return head;
}

function channelsOf(columns: Filled[], block: Block, layout: TableLayout): Channel[] {
  const [names, units] = [layout.fields.list("names"), layout.fields.list("units")];
  return columns.map((column, at) => {
    const own = saysNothing.test(column.name) ? "" : column.name;
    const listed = names.length === columns.length ? names[at] : undefined;
    const name = block.channel ?? (own || listed || column.name || `CH${at + 1}`);
    const samples = column.values.subarray(block.from, block.to);
    const unit = column.unit ?? column.unitInCells;
    if (unit) return { name, unit: unit.base, samples };

    const stated = unitCell(units[at] ?? (units.length === 1 ? units[0] : "") ?? "");
    const shift = stated ? stated.shift : assumedShift(samples, layout);
    if (shift !== 0) samples.forEach((value, row) => (samples[row] = shifted(value, shift)));
    return { name, unit: stated?.base ?? "V", samples };
  });
}

/** Hantek's DSO5000 files give no unit, only µV per division; values far off screen are mV. */
function assumedShift(samples: Float64Array, { fields, notes }: TableLayout): number {
  const voltsPerDiv = (fields.integer("voltbase") ?? Infinity) / 1e6;
  const inMillivolts =
    voltsPerDiv < Infinity && samples.some((value) => Math.abs(value) > 30 * voltsPerDiv);
  const note = `Values with no unit are taken as ${inMillivolts ? "millivolts, to fit voltbase" : "volts"}.`;
  if (!notes.includes(note)) notes.push(note);
  return inMillivolts ? -3 : 0;
}

/** Keysight writes times with no values for the part of the screen that was not acquired. */
function withoutEmptyEnds(waveform: Waveform): Waveform {
  const isEmpty = (row: number): boolean =>
    waveform.channels.every((channel) =>
      Number.isNaN((channel as { samples: Float64Array }).samples[row]),
    );
  let [from, to] = [0, waveform.sampleCount];
  while (from < to && isEmpty(from)) from++;
  while (from < to && isEmpty(to - 1)) to--;
  if (from === to) throw noSamples();
  const empty = waveform.sampleCount - (to - from);
  if (empty > 0) waveform.notes.push(`Rows with no values at the ends are left out: ${empty}.`);
  return slice(waveform, from, to);
}
