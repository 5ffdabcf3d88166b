import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { serialize } from "node:v8";
import { formatSi } from "../../../services/signals/format.js";
import { checkValueCount } from "../../../services/signals/formats/problems.js";
import { resample, resampleLogic, scriptGridOf } from "../../../services/signals/resample.js";
import { isLogic, type Waveform } from "../../../services/signals/waveform.js";
import type { StagedChannel, StagedWaveform } from "./messages.js";

export async function loadWaveform(path: string): Promise<Waveform> {
  const { readWaveform, referToExport } = await import("../../../services/signals/index.js");
  return readWaveform(path, { name: basename(path) }).catch(referToExport);
}

/** One second at 10 kHz: a 50 Hz sine of 1 V, and a 10 Hz square wave from 5 V to 0 V. */
function builtInSignal(): Waveform {
  const sampleCount = 10_000;
  const channel = (name: string, valueAt: (position: number) => number) => ({
    name,
    unit: "V",
    samples: new Float64Array(sampleCount).map((_, position) => valueAt(position)),
  });
  return {
    sampleCount,
    sampleIntervalS: 1e-4,
    startTimeS: 0,
    notes: [],
    channels: [
      // Rounded, so that every machine's Math.sin gives the same samples.
      channel("sine", (position) => Math.round(1e6 * Math.sin((Math.PI * position) / 100)) / 1e6),
      channel("square", (position) => (position % 1000 < 500 ? 5 : 0)),
    ],
  };
}

/** Puts the samples, evenly spaced, where the script's thread can read them a channel at a time. */
export async function stageWaveform(
  folder: string,
  dataFile: string | undefined,
  warn: (text: string) => void,
): Promise<StagedWaveform> {
  const waveform = dataFile === undefined ? builtInSignal() : await loadWaveform(dataFile);
  const grid = scriptGridOf(waveform);
  if (waveform.timesS) {
    checkValueCount(grid.sampleCount * waveform.channels.filter((one) => !isLogic(one)).length);
    const step = formatSi(grid.sampleIntervalS, "s");
    const lost = grid.losesSteps ? ", so a shorter pulse may be lost" : "";
    warn(
      `The samples are not evenly spaced. The script sees them resampled every ${step}${lost}.\n`,
    );
  }
  const samplesFile = join(folder, ".samples");
  const channels: StagedChannel[] = [];
  function* parts(): Generator<Uint8Array> {
    let position = 0;
    for (const channel of waveform.channels) {
      const { buffer, byteOffset, byteLength } = isLogic(channel)
        ? serialize(resampleLogic(waveform, channel, grid).parts)
        : resample(waveform, channel, grid, 0, grid.sampleCount);
      channels.push({ isLogic: isLogic(channel), position, byteLength });
      position += byteLength;
      yield new Uint8Array(buffer, byteOffset, byteLength);
    }
  }
  await writeFile(samplesFile, parts());
  return {
    name: basename(dataFile ?? "built-in"),
    samplesFile,
    channels,
    sampleCount: grid.sampleCount,
    // The interval comes from printed times, so its inverse would be 1249.9999999999998.
    samplesPerSecond: Number((1 / grid.sampleIntervalS).toPrecision(12)),
  };
}
