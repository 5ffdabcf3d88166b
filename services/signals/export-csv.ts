import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { tidyTimeAt, valueAt, type Waveform } from "./waveform.js";

const ROWS_PER_CHUNK = 10_000;

const heading = (text: string): string =>
  /[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;

/** Plain CSV that reads back as the same samples. A missing one is an empty cell. */
function* csvChunks(waveform: Waveform): Generator<string> {
  const { channels, sampleCount } = waveform;
  // A spreadsheet would run a name that begins like a formula.
  const names = channels.map(({ name, unit }) =>
    heading(`${name.replace(/^[=+@-]/, "'$&")} (${unit})`),
  );
  yield `Time (s),${names.join(",")}\n`;
  for (let from = 0; from < sampleCount; from += ROWS_PER_CHUNK) {
    let text = "";
    for (let row = from; row < Math.min(sampleCount, from + ROWS_PER_CHUNK); row++) {
      text += tidyTimeAt(waveform, row);
      for (const channel of channels) {
        const value = valueAt(channel, row);
        text += Number.isNaN(value) ? "," : `,${value}`;
      }
      text += "\n";
    }
    yield text;
  }
}

export const writeCsv = (waveform: Waveform, output: Writable): Promise<void> =>
  pipeline(csvChunks(waveform), output);
