import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { serialize } from "node:v8";
import type { EvenWaveform, Waveform } from "../../../services/signals/index.js";
import type { StagedChannel, StagedWaveform } from "./messages.js";

export async function loadWaveform(path: string): Promise<Waveform> {
  const { readWaveform, referToExport } = await import("../../../services/signals/index.js");
  return readWaveform(path, { name: basename(path) }).catch(referToExport);
}

async function loadEvenly(path: string): Promise<EvenWaveform> {
  const { forScript } = await import("../../../services/signals/index.js");
  return forScript(await loadWaveform(path));
}

/** One second at 10 kHz: a 50 Hz sine of 1 V, and a 10 Hz square wave from 5 V to 0 V. */
function builtInSignal(): EvenWaveform {
  const sampleCount = 10_000;
  const channel = (valueAt: (position: number) => number): Float64Array =>
    new Float64Array(sampleCount).map((_, position) => valueAt(position));
  return {
    sampleCount,
    sampleIntervalS: 1e-4,
    channels: [
      // Rounded, so that every machine's Math.sin gives the same samples.
      channel((position) => Math.round(1e6 * Math.sin((Math.PI * position) / 100)) / 1e6),
      channel((position) => (position % 1000 < 500 ? 5 : 0)),
    ],
  };
}

/** Puts the samples, evenly spaced, where the script's thread can read them a channel at a time. */
export async function stageWaveform(
  folder: string,
  dataFile: string | undefined,
  warn: (text: string) => void,
): Promise<StagedWaveform> {
  const waveform = dataFile === undefined ? builtInSignal() : await loadEvenly(dataFile);
  if (waveform.warning) warn(`${waveform.warning}\n`);
  const samplesFile = join(folder, ".samples");
  const channels: StagedChannel[] = [];
  function* parts(): Generator<Uint8Array> {
    let position = 0;
    for (const samples of waveform.channels) {
      const isLogic = "parts" in samples;
      const { buffer, byteOffset, byteLength } = isLogic ? serialize(samples.parts) : samples;
      channels.push({ isLogic, position, byteLength });
      position += byteLength;
      yield new Uint8Array(buffer, byteOffset, byteLength);
    }
  }
  await writeFile(samplesFile, parts());
  return {
    name: basename(dataFile ?? "built-in"),
    samplesFile,
    channels,
    sampleCount: waveform.sampleCount,
    // The interval comes from printed times, so its inverse would be 1249.9999999999998.
    samplesPerSecond: Number((1 / waveform.sampleIntervalS).toPrecision(12)),
  };
}
