// Lists of changes, in which each sample holds until the next.
import { BitsBuilder, type Bits } from "./bits.js";
import { tidy } from "./numbers.js";
import {
  countBefore,
  isLogic,
  slice,
  timeAt,
  type Channel,
  type TimeAxis,
  type Waveform,
} from "./waveform.js";

/** `tickS` stands in for the spacing where there is only one time. */
export function heldAxis(timesS: Float64Array, tickS: number): TimeAxis {
  const startTimeS = timesS[0] ?? 0;
  const meanS = ((timesS.at(-1) ?? 0) - startTimeS) / (timesS.length - 1);
  return { startTimeS, sampleIntervalS: tidy(meanS || tickS), timesS, held: true };
}

/** A part of a list of changes, with a sample at each bound. Undefined if the part is empty. */
export function heldBetween(
  waveform: Waveform,
  fromS = -Infinity,
  toS = Infinity,
): Waveform | undefined {
  const [startS, endS] = [waveform.startTimeS, timeAt(waveform, waveform.sampleCount - 1)];
  const [firstS, lastS] = [Math.max(fromS, startS), Math.min(toS, endS)];
  if (firstS > lastS) return undefined;
  if (firstS === startS && lastS === endS) return waveform;
  const inForce = (timeS: number): number => {
    const next = countBefore(waveform, timeS);
    return timeAt(waveform, next) === timeS ? next : next - 1;
  };
  const part = slice(waveform, inForce(firstS), inForce(lastS) + 1);
  const endsOnSample = Math.max(firstS, timeAt(part, part.sampleCount - 1)) === lastS;
  const sampleCount = part.sampleCount + (endsOnSample ? 0 : 1);
  const timesS = new Float64Array(sampleCount).fill(lastS);
  timesS.set(part.timesS ?? []);
  timesS[0] = firstS;
  const channels = endsOnSample ? part.channels : part.channels.map(withLastRepeated);
  return { ...part, ...heldAxis(timesS, part.sampleIntervalS), sampleCount, channels };
}

function withLastRepeated(channel: Channel): Channel {
  if (isLogic(channel))
    return {
      ...channel,
      bits: longer(channel.bits),
      unknown: channel.unknown && longer(channel.unknown),
    };
  const samples = new Float64Array(channel.samples.length + 1).fill(channel.samples.at(-1) ?? NaN);
  samples.set(channel.samples);
  return { ...channel, samples };
}

function longer(bits: Bits): Bits {
  const builder = new BitsBuilder();
  for (let at = 0; at < bits.length; at = bits.nextChange(at)) builder.set(at, bits.at(at));
  return builder.finish(bits.length + 1);
}
