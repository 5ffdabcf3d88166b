import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { TIME_OF_CHANGE } from "./formats/table/labels.js";
import { LOGIC, NONE, unitOf } from "./formats/table/units.js";
import {
  isLogic,
  tidyTimeAt,
  valueAt,
  type Channel,
  type LogicChannel,
  type Waveform,
} from "./waveform.js";

const CHUNK_CHARS = 200_000;
/** A longer capture of logic alone is written as a list of its changes. */
const MAX_LOGIC_ROWS = 1_000_000;

function heading(channel: Channel): string {
  const unit = isLogic(channel) ? LOGIC : channel.unit || NONE;
  // A spreadsheet would run a name that begins like a formula.
  const name = channel.name.replace(/^[=+@-]/, "'$&");
  const text = unitOf(unit) ? `${name} (${unit})` : `${name} [${unit}]`;
  return /[",\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Gives the position of the next change on any line, after each position that it is asked for. */
function changeFinder(channels: LogicChannel[]): (position: number) => number {
  const lines = channels.flatMap(({ bits, unknown }) => (unknown ? [bits, unknown] : [bits]));
  const next = lines.map(() => 0);
  return (position) => {
    lines.forEach((bits, at) => {
      if (next[at] === position) next[at] = bits.nextChange(position);
    });
    return Math.min(...next);
  };
}

/** Plain CSV that reads back as the same signals. A missing sample is an empty cell. */
function* csvChunks(waveform: Waveform): Generator<string> {
  const { channels, sampleCount, timesS, held } = waveform;
  const isLong = sampleCount > MAX_LOGIC_ROWS && !timesS;
  const nextChange = isLong && channels.every(isLogic) ? changeFinder(channels) : undefined;
  const rowAt = (row: number): string => {
    let text = String(tidyTimeAt(waveform, row));
    for (const channel of channels) {
      const value = valueAt(channel, Math.min(row, sampleCount - 1));
      text += Number.isNaN(value) ? "," : `,${value}`;
    }
    return `${text}\n`;
  };
  let text = `${held || nextChange ? TIME_OF_CHANGE : "Time"} (s),${channels.map(heading).join(",")}\n`;
  for (let row = 0; row < sampleCount; row = nextChange?.(row) ?? row + 1) {
    text += rowAt(row);
    if (text.length < CHUNK_CHARS) continue;
    yield text;
    text = "";
  }
  // A list of changes ends with a row that marks its end.
  yield nextChange ? text + rowAt(sampleCount) : text;
}

export const writeCsv = (waveform: Waveform, output: Writable): Promise<void> =>
  pipeline(csvChunks(waveform), output);
