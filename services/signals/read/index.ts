import { readFile } from "node:fs/promises";
import { BrokerError } from "../../../protocols/errors.js";
import type { ReadOptions } from "../../../protocols/model/signals.js";
import { baseName, extensionOf } from "../../../protocols/paths.js";
import { decodeText } from "../../../protocols/text.js";
import type { Waveform } from "../waveform.js";

/** `name` is what the user calls the file, where `path` is only a copy of it. */
export async function readWaveform(
  path: string,
  { name = baseName(path) }: ReadOptions & { name?: string } = {},
): Promise<Waveform> {
  if (extensionOf(name) === ".mwf") {
    throw new BrokerError(
      "BAD_FILE",
      `${name} is in the vendor's .mwf format, which is unpublished.`,
      {
        remedy: "Open it on a bench that has the vendor's program, or export it as CSV or WAV.",
      },
    );
  }
  const text = decodeText(await readFile(path), name);
  const semicolons = text.includes(";");
  const rows = text.split("\n").map((line) => line.split(semicolons ? ";" : ","));
  const data = rows
    .map((cells) => cells.map((cell) => Number.parseFloat(cell.replace(",", "."))))
    .filter((cells) => cells.length > 1 && cells.every(Number.isFinite));
  const [first, last] = [data[0], data.at(-1)];
  if (!first || !last || first === last) {
    throw new BrokerError("BAD_FILE", `${name} holds no samples.`, {
      remedy: "Give a CSV file with a column of times and one for each channel.",
    });
  }
  return {
    sampleCount: data.length,
    sampleIntervalS: ((last[0] ?? 0) - (first[0] ?? 0)) / (data.length - 1),
    startTimeS: first[0] ?? 0,
    channels: first.slice(1).map((_, at) => ({
      name: rows[0]?.[at + 1] ?? `CH${at + 1}`,
      unit: "V",
      samples: Float64Array.from(data, (cells) => cells[at + 1] ?? NaN),
    })),
    notes: [],
  };
}
