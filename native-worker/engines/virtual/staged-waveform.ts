import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { BrokerError } from "../../../protocols/errors.js";
import type { Waveform } from "../../../services/signals/index.js";
import { resample } from "../../../services/signals/resample.js";
import type { StagedWaveform } from "./messages.js";

export async function loadWaveform(path: string): Promise<Waveform> {
  const { readWaveform, Unreadable } = await import("../../../services/signals/index.js");
  return readWaveform(path, { name: basename(path) }).catch((thrown: unknown) => {
    if (!(thrown instanceof Unreadable && thrown.option)) throw thrown;
    const remedy = `${thrown.remedy} That is an argument of data_export; then use the dataFile that it gives.`;
    throw new BrokerError("BAD_FILE", thrown.message, { remedy });
  });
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

/** Puts the samples where the script's thread can read them, a channel at a time. */
export async function stageWaveform(
  folder: string,
  dataFile: string | undefined,
  warn: (text: string) => void,
): Promise<StagedWaveform> {
  const waveform = dataFile === undefined ? builtInSignal() : await loadWaveform(dataFile);
  if (waveform.timesS)
    warn("The samples are not evenly spaced; Host.Frequency is their mean rate.\n");
  const samplesFile = join(folder, ".samples");
  await writeFile(
    samplesFile,
    waveform.channels.map((channel) => {
      const samples = resample(waveform, channel, waveform, 0, waveform.sampleCount);
      return Buffer.from(samples.buffer, samples.byteOffset, samples.byteLength);
    }),
  );
  return {
    name: basename(dataFile ?? "built-in"),
    samplesFile,
    channels: waveform.channels.length,
    sampleCount: waveform.sampleCount,
    // The interval comes from printed times, so its inverse would be 1249.9999999999998.
    samplesPerSecond: Number((1 / waveform.sampleIntervalS).toPrecision(12)),
  };
}
