import { limits } from "../../../protocols/limits.js";
import { mainMeasurements, type MainMeasurements } from "../../../protocols/operations/device.js";
import { analyse } from "../../../services/signals/index.js";
import { tidy } from "../../../services/signals/numbers.js";
import { channelsOf, valuesOf, waveformOf, type CodedCapture, type CodedChannel } from "./coded.js";

/** The figures of data_measure. Timing a deep record would take longer than capturing it did. */
export async function measure(capture: CodedCapture): Promise<MainMeasurements[]> {
  const { sampleCount, channels } = capture.header;
  if (sampleCount * channels.length > limits.timedCaptureValues) return amplitudes(capture);
  const measured = await analyse("data_measure", waveformOf(capture), {}, "");
  return measured.channels.map((channel) => mainMeasurements.parse(channel));
}

export const amplitudes = (capture: CodedCapture): MainMeasurements[] =>
  channelsOf(capture).map(amplitudesOf);

const CODES = 2 ** 16;

/** Counts each code, so that only the few different ones need be turned into values. */
function amplitudesOf(channel: CodedChannel): MainMeasurements {
  const { name, unit, codes } = channel;
  const counts = new Uint32Array(CODES);
  for (let at = 0; at < codes.length; at++) (counts[(codes[at] as number) & 0xffff] as number)++;
  const kind = channel.encoding.startsWith("i") ? Int16Array : Uint16Array;
  const met = new kind([...counts.keys()].filter((code) => counts[code]));
  let [total, sum, squares, min, max] = [0, 0, 0, Infinity, -Infinity];
  valuesOf({ ...channel, codes: met }).forEach((value, at) => {
    if (Number.isNaN(value)) return;
    const count = counts[(met[at] as number) & 0xffff] as number;
    total += count;
    sum += count * value;
    squares += count * value ** 2;
    [min, max] = [Math.min(min, value), Math.max(max, value)];
  });
  const figure = (value: number): number | null => (total > 0 ? tidy(value) : null);
  return {
    ...{ name, unit, min: figure(min), max: figure(max), peakToPeak: figure(max - min) },
    ...{ mean: figure(sum / total), rms: figure(Math.sqrt(squares / total)) },
  };
}
