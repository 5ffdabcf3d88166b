import FFT from "fft.js";
import { resample, type Grid } from "../resample.js";
import { type Channel, type Waveform } from "../waveform.js";
import { weightsOf, type Window } from "./windows.js";

/** A longer record is cut into pieces of this length, whose powers are averaged. */
export const MAX_LENGTH = 2 ** 20;

export interface Amplitudes {
  /** The peak amplitude of a sine at each frequency, from zero to half the sample rate. */
  values: Float64Array;
  stepHz: number;
  /** The width of a bin. `values` is finer, as the record is padded with zeros. */
  resolutionHz: number;
  dc: number;
}

export function amplitudeSpectrum(
  waveform: Waveform,
  channel: Channel,
  grid: Grid,
  window: Window,
): Amplitudes {
  const { sampleCount, sampleIntervalS: intervalS } = grid;
  const length = Math.min(sampleCount, MAX_LENGTH);
  const size = Math.min(2 ** Math.ceil(Math.log2(4 * length)), 2 * MAX_LENGTH);
  const weights = weightsOf(window, length);
  const gain = weights.reduce((sum, weight) => sum + weight, 0);
  const [fft, input, output] = [new FFT(size), new Float64Array(size), new Float64Array(2 * size)];
  const powers = new Float64Array(size / 2 + 1);
  const pieces = Math.ceil(sampleCount / length);
  let dc = 0;
  for (let piece = 0; piece < pieces; piece++) {
    const from = Math.round((piece * (sampleCount - length)) / Math.max(1, pieces - 1));
    const samples = bridged(resample(waveform, channel, grid, from, length));
    dc += applyWindow(samples, weights, gain, input) / pieces;
    fft.realTransform(output, input);
    for (let bin = 0; bin < powers.length; bin++) {
      (powers[bin] as number) +=
        (output[2 * bin] as number) ** 2 + (output[2 * bin + 1] as number) ** 2;
    }
  }
  const values = powers.map((power) => (2 * Math.sqrt(power / pieces)) / gain);
  return { values, stepHz: 1 / (size * intervalS), resolutionHz: 1 / (length * intervalS), dc };
}

/** Gives the DC level, which is taken out of the samples so that its leakage hides no low tone. */
function applyWindow(
  samples: Float64Array,
  weights: Float64Array,
  gain: number,
  into: Float64Array,
): number {
  let sum = 0;
  for (let at = 0; at < samples.length; at++)
    sum += (samples[at] as number) * (weights[at] as number);
  for (let at = 0; at < samples.length; at++) {
    into[at] = ((samples[at] as number) - sum / gain) * (weights[at] as number);
  }
  return sum / gain;
}

/** Makes samples finite, as an FFT needs, by joining the valid ones with lines. */
function bridged(samples: Float64Array): Float64Array {
  if (samples.every(Number.isFinite)) return samples;
  const joined = samples.slice();
  for (let before = -1, after = 0; after <= samples.length; after++) {
    if (after < samples.length && !Number.isFinite(samples[after])) continue;
    const from = samples[before] ?? samples[after] ?? 0;
    const step = ((samples[after] ?? from) - from) / (after - before);
    for (let at = before + 1; at < after; at++) joined[at] = from + step * (at - before);
    before = after;
  }
  return joined;
}
