import { closeSync, openSync, readSync } from "node:fs";
import type { StagedWaveform } from "../messages.js";
import { sampleReader } from "../script/inside.js";
import type { Realm } from "../script/realm.js";
import { finite, INVALID_ARGUMENT, numberOf } from "./arguments.js";
import { ComError, type Members } from "./automation.js";

const READ_BYTES = 2 ** 30;

export function sampleMembers(realm: Realm, waveform: StagedWaveform): Members {
  const { channels, sampleCount } = waveform;
  /** By channel number. */
  const loaded: (Float64Array | undefined)[] = [];

  const samplesOf = (member: string, channel: unknown): Float64Array => {
    const index = Number(channel) - 1;
    if (index >= 0 && index < channels && Number.isInteger(index)) {
      return (loaded[index + 1] ??= readChannel(waveform, index));
    }
    const why = `there is no channel ${String(channel)}; they go from 1 to ${channels}`;
    throw new ComError(INVALID_ARGUMENT, `Host.${member}: ${why}.`);
  };

  /** `before` and `after` are how far outside the waveform the position may be. */
  const indexOf = (member: string, position: unknown, before = 0, after = 0): number => {
    const index = Math.round(numberOf(position));
    if (index >= -before && index < sampleCount + after) return index;
    const why = `there is no position ${String(position)}; they go from 0 to ${sampleCount - 1}`;
    throw new ComError(INVALID_ARGUMENT, `Host.${member}: ${why}.`);
  };

  const valueAt = (channel: unknown, position: unknown): unknown =>
    samplesOf("ValueAt", channel)[indexOf("ValueAt", position)];

  return {
    ValueAt: realm.compile(sampleReader)(loaded, realm.gate(valueAt)),

    /** The window is centred, and is cut short at either end of the waveform. */
    AveValueAt: (channel: unknown, position: unknown, count: unknown) => {
      const width = Math.max(1, Math.round(finite("Host.AveValueAt: the count", count, 0)));
      const half = Math.floor(width / 2);
      // Scripts add half a window to a position, which takes the last ones past the end.
      const start = indexOf("AveValueAt", position, width - half - 1, half) - half;
      const window = samplesOf("AveValueAt", channel).subarray(Math.max(0, start), start + width);
      let sum = 0;
      for (const value of window) sum += value;
      return sum / window.length;
    },
  };
}

function readChannel({ samplesFile, sampleCount }: StagedWaveform, index: number): Float64Array {
  const samples = new Float64Array(sampleCount);
  const size = samples.byteLength;
  const file = openSync(samplesFile, "r");
  try {
    for (let done = 0; done < size; done += READ_BYTES) {
      const part = new Uint8Array(samples.buffer, done, Math.min(READ_BYTES, size - done));
      readSync(file, part, 0, part.length, index * size + done);
    }
  } finally {
    closeSync(file);
  }
  return samples;
}
