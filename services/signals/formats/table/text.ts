import type { FileHandle } from "node:fs/promises";
import type { ReadOptions } from "../../../../protocols/model/signals.js";
import { decodeText, encodingOf } from "../../../../protocols/text/decode.js";
import { isLogic, slice, valueAt, type AnalogChannel, type Waveform } from "../../waveform.js";
import { readBytes } from "../binary.js";
import { HEAD_BYTES, type Format } from "../format.js";
import { channelsOf } from "./channels.js";
import { detectLayout } from "./layout.js";
import { lineRuns } from "./lines.js";
import { noSamples } from "../problems.js";
import { assignRoles } from "./roles.js";
import { chooseBlocks } from "./segments.js";
import { Table } from "./table.js";
import { timeAxis } from "./time-axis.js";

export const textTable: Format = {
  name: "text",
  // Only UTF-16 has zeros among its other bytes, though any text may be padded with them, and
  // PicoLog begins a line with one.
  detect: (head) =>
    encodingOf(head).startsWith("utf-16") || !/(?<![\r\n]"?)\0[^\0]/.test(head.toString("latin1")),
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
  const [block] = blocks;
  if (!block || roles.channels.length === 0) throw noSamples();

  const { channels, holding } = channelsOf(layout, roles, blocks);
  const axis = timeAxis(layout, table, roles, block, { ...options, holding });
  const waveform = { sampleCount: block.to - block.from, ...axis, channels, notes: layout.notes };
  if (layout.fields.has("iq") && channels.length === 1 && !channels.some(isLogic))
    return partedIntoIAndQ(waveform);
  return axis.held ? waveform : withoutEmptyEnds(waveform);
}

async function readHead(file: FileHandle, encoding: string): Promise<string> {
  let head = "";
  for await (const lines of lineRuns(file, encoding)) {
    head += decodeText(lines, "The waveform");
    if (head.length > 500_000) break;
  }
  return head;
}

/** Tektronix writes a radio signal as one column, in which I and Q take turns. */
function partedIntoIAndQ(waveform: Waveform): Waveform {
  const sampleCount = waveform.sampleCount >> 1;
  if (sampleCount === 0) throw noSamples();
  const everySecond = (values: Float64Array, first: number): Float64Array =>
    new Float64Array(sampleCount).map((_, at) => values[2 * at + first] as number);
  return {
    sampleCount,
    sampleIntervalS: 2 * waveform.sampleIntervalS,
    startTimeS: waveform.startTimeS,
    timesS: waveform.timesS && everySecond(waveform.timesS, 0),
    channels: ["I", "Q"].map((name, first) => {
      const { unit, samples } = waveform.channels[0] as AnalogChannel;
      return { name, unit, samples: everySecond(samples, first) };
    }),
    notes: [...waveform.notes, "The rows hold I and Q in turn, and are read as two channels."],
  };
}

/** Keysight writes times with no values for the part of the screen that was not acquired. */
function withoutEmptyEnds(waveform: Waveform): Waveform {
  const isEmpty = (row: number): boolean =>
    waveform.channels.every((channel) => Number.isNaN(valueAt(channel, row)));
  let [from, to] = [0, waveform.sampleCount];
  while (from < to && isEmpty(from)) from++;
  while (from < to && isEmpty(to - 1)) to--;
  if (from === to) throw noSamples();
  const empty = waveform.sampleCount - (to - from);
  if (empty > 0) waveform.notes.push(`Rows with no values at the ends are left out: ${empty}.`);
  return slice(waveform, from, to);
}
