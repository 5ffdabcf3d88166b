import { BrokerError } from "../../../protocols/errors.js";
import type { Args, Result } from "../../../protocols/operations/index.js";
import { checkLogicAsNumbers } from "../formats/problems.js";
import { tidy } from "../numbers.js";
import { gridOf } from "../resample.js";
import { isLogic, type Channel, type Waveform } from "../waveform.js";
import { amplitudeSpectrum, MAX_LENGTH, type Amplitudes } from "./amplitudes.js";
import { extremes } from "./envelope.js";
import { statisticsOf } from "./statistics.js";
import { windows, type Window } from "./windows.js";

type Spectrum = Omit<Result<"data_spectrum">, "sampleCount" | "sampleIntervalS" | "startTimeS">;
type Peak = Spectrum["peaks"][number];

const MIN_SAMPLES = 16;
const LAST_HARMONIC = 50;

export function spectrum(
  waveform: Waveform,
  channel: Channel,
  query: Pick<Args<"data_spectrum">, "window" | "peaks" | "buckets">,
): Spectrum {
  if (isLogic(channel)) checkLogicAsNumbers(waveform.sampleCount, "A spectrum");
  const { count, min, max, rms } = statisticsOf(waveform, channel);
  if (count < MIN_SAMPLES) {
    throw new BrokerError(
      "INVALID_ARGUMENT",
      `A spectrum needs ${MIN_SAMPLES} valid samples; there are ${count}.`,
      {
        remedy: "Widen the span from fromS to toS.",
      },
    );
  }
  const isRagged = waveform.timesS !== undefined || count < waveform.sampleCount;
  const window = windows[query.window];
  const grid = gridOf(waveform);
  const amplitudes = amplitudeSpectrum(waveform, channel, grid, window);
  // A smaller amplitude is the arithmetic's own noise.
  const floor = Math.max((max - min) * 1e-6, rms * 1e-9);
  const peaks = findPeaks(amplitudes, window, query.peaks, floor);
  const thd = distortion(amplitudes, window, peaks[0]);
  const notes = [
    ...waveform.notes,
    ...(isRagged ? ["Uneven, missing or over-range samples were interpolated."] : []),
    ...(grid.sampleCount > MAX_LENGTH
      ? [`This is the mean of spectra of ${MAX_LENGTH} samples each.`]
      : []),
  ];
  return {
    name: channel.name,
    unit: channel.unit,
    window: query.window,
    resolutionHz: tidy(amplitudes.resolutionHz, 6),
    dc: tidy(amplitudes.dc, 6),
    peaks: peaks.map(({ frequencyHz, amplitude }) => ({
      frequencyHz: tidy(frequencyHz, 7),
      amplitude: tidy(amplitude, 5),
    })),
    ...(typeof thd === "number"
      ? { thdPercent: tidy(thd, 4) }
      : { thdPercent: null, reasons: { thdPercent: thd } }),
    ...(query.buckets !== undefined && { bands: bands(amplitudes, query.buckets) }),
    ...(notes.length > 0 && { notes }),
  };
}

/** The peaks, highest first, leaving out the side lobes of higher ones. */
function findPeaks(amplitudes: Amplitudes, window: Window, wanted: number, floor: number): Peak[] {
  const { values, stepHz, resolutionHz } = amplitudes;
  const summits: number[] = [];
  for (let at = 1; at < values.length; at++) {
    const value = values[at] as number;
    if (value > floor && value > (values[at - 1] as number) && value >= (values[at + 1] ?? 0))
      summits.push(at);
  }
  summits.sort((a, b) => (values[b] as number) - (values[a] as number));

  const rateHz = 2 * (values.length - 1) * stepHz;
  const peaks: Peak[] = [];
  for (const at of summits) {
    // A tone leaks from its mirror images, below zero and above half the rate, too.
    const leaked = peaks.reduce((sum, { frequencyHz, amplitude }) => {
      const distances = [frequencyHz, -frequencyHz, rateHz - frequencyHz].map(
        (hz) => Math.abs(at * stepHz - hz) / resolutionHz,
      );
      return (
        sum +
        amplitude *
          distances.reduce(
            (all, bins) => all + (bins < window.terms.length ? 1 : window.leakage(bins)),
            0,
          )
      );
    }, 0);
    if ((values[at] as number) > 1.5 * leaked) peaks.push(refine(amplitudes, window, at));
    if (peaks.length === wanted) break;
  }
  return peaks.sort((a, b) => b.amplitude - a.amplitude);
}

/** A tone lies between the points of the spectrum; a parabola through three of them finds it. */
function refine(amplitudes: Amplitudes, window: Window, at: number): Peak {
  const { values, stepHz } = amplitudes;
  // At half the sample rate a tone and its mirror image coincide, and count double.
  if (at === values.length - 1)
    return { frequencyHz: at * stepHz, amplitude: (values[at] ?? 0) / 2 };
  const [left = 0, middle = 0, right = 0] = values.subarray(at - 1, at + 2).map(Math.log);
  const offset = (left - right) / (2 * (left - 2 * middle + right)) || 0;
  const amplitude = Math.exp(middle - (((left - right) * offset) / 4 || 0));
  const position = window === windows.flattop ? centroid(amplitudes, window, at) : at + offset;
  return { frequencyHz: position * stepHz, amplitude };
}

/** A flat top has no summit to find, but it has a middle. */
function centroid(
  { values, stepHz, resolutionHz }: Amplitudes,
  { terms }: Window,
  at: number,
): number {
  const reach = Math.round((terms.length * resolutionHz) / stepHz);
  let [power, moment] = [0, 0];
  for (let near = at - reach; near <= at + reach; near++) {
    power += (values[near] ?? 0) ** 2;
    moment += (values[near] ?? 0) ** 2 * near;
  }
  return moment / power;
}

/** The harmonics of the highest peak, as a percentage of it; or why there is no such figure. */
function distortion(
  amplitudes: Amplitudes,
  window: Window,
  fundamental: Peak | undefined,
): number | string {
  const { values, stepHz, resolutionHz } = amplitudes;
  if (!fundamental) return "the signal is flat";
  if (fundamental.frequencyHz < 1.95 * window.terms.length * resolutionHz)
    return "too few cycles to part the harmonics";
  const last = Math.min(
    LAST_HARMONIC,
    Math.floor(((values.length - 2) * stepHz) / fundamental.frequencyHz),
  );
  if (last < 2) return "no harmonic is below half the sample rate";

  const reach = Math.ceil(resolutionHz / stepHz / 2);
  let power = 0;
  for (let order = 2; order <= last; order++) {
    const expected = Math.round((order * fundamental.frequencyHz) / stepHz);
    const near = values.subarray(expected - reach, expected + reach + 1);
    const highest = near.indexOf(Math.max(...near));
    const isSummit = highest > 0 && highest < near.length - 1;
    const amplitude = isSummit
      ? refine(amplitudes, window, expected - reach + highest).amplitude
      : (values[expected] ?? 0);
    power += amplitude ** 2;
  }
  return (100 * Math.sqrt(power)) / fundamental.amplitude;
}

function bands({ values, stepHz }: Amplitudes, buckets: number): Spectrum["bands"] {
  const count = Math.min(buckets, values.length);
  const startOf = (band: number): number => Math.floor((values.length * band) / count);
  return {
    frequenciesHz: Array.from({ length: count }, (_, band) => tidy(startOf(band) * stepHz, 7)),
    amplitudes: Array.from({ length: count }, (_, band) =>
      tidy(extremes(values, startOf(band), startOf(band + 1))[1], 4),
    ),
  };
}
