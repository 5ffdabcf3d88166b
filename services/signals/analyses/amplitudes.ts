import FFT from "fft.js";
import { timeAt, type Channel, type Waveform } from "../waveform.js";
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
  samples: Float64Array,
  intervalS: number,
  window: Window,
): Amplitudes {
  const length = Math.min(samples.length, MAX_LENGTH);
  const size = Math.min(2 ** Math.ceil(Math.log2(4 * length)), 2 * MAX_LENGTH);
  const weights = weightsOf(window, length);
  const gain = weights.reduce((sum, weight) => sum + weight, 0);
  const [fft, input, output] = [new FFT(size), new Float64Array(size), new Float64Array(2 * size)];
  const powers = new Float64Array(size / 2 + 1);
  const pieces = Math.ceil(samples.length / length);
  let dc = 0;
  for (let piece = 0; piece < pieces; piece++) {
    const from = Math.round((piece * (samples.length - length)) / Math.max(1, pieces - 1));
    dc += applyWindow(samples.subarray(from, from + length), weights, gain, input) / pieces;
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

/** Makes samples evenly spaced and finite, as an FFT needs, by joining the valid ones with lines. */
export function resampled(waveform: Waveform, { samples }: Channel): Float64Array {
  const nextValid = (at: number): number => {
    while (at < samples.length && !Number.isFinite(samples[at])) at++;
    return at;
  };
  let before = nextValid(0);
  let after = nextValid(before + 1);
  return samples.map((_, at) => {
    const timeS = waveform.startTimeS + at * waveform.sampleIntervalS;
    while (after < samples.length && timeAt(waveform, after) <= timeS)
      [before, after] = [after, nextValid(after + 1)];
    const [fromS, value] = [timeAt(waveform, before), samples[before] ?? 0];
    if (after >= samples.length || timeS <= fromS) return value;
    return (
      value +
      (((samples[after] ?? 0) - value) * (timeS - fromS)) / (timeAt(waveform, after) - fromS)
    );
  });
}
