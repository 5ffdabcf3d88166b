import type { Measurements, Widths } from "../../../protocols/operations/data.js";
import { tidy } from "../numbers.js";
import { isLogic, type Channel, type Waveform } from "../waveform.js";
import { statistics, type Statistics } from "./levels.js";
import { varianceOf } from "./means.js";
import { relate, type Relation, type Signal } from "./relation.js";
import { shapeOf, type Shape } from "./shape.js";
import { slopesOf, type Slopes } from "./slopes.js";
import { statisticsOf } from "./statistics.js";
import type { EdgeTimes } from "./transitions.js";

/** Each is a figure, or why there is none. */
type Findings<Name extends keyof Measurements> = Record<Name, number | string>;

/** The figures of each channel. `reference` is a channel on the same axis of time. */
export function measureAll(waveform: Waveform, reference?: Channel): Measurements[] {
  const signalOf = (channel: Channel, stats: Statistics): Signal => ({
    channel,
    shape: waveform.joinedSegments
      ? "several segments are joined: give segment"
      : shapeOf(waveform, channel, stats),
  });
  const against = reference && signalOf(reference, statisticsOf(waveform, reference));
  return waveform.channels.map((channel) => {
    const stats = statisticsOf(waveform, channel);
    const signal = signalOf(channel, stats);
    return measure(waveform, signal, stats, against && relate(waveform, signal, against));
  });
}

function measure(
  waveform: Waveform,
  { channel, shape }: Signal,
  stats: Statistics,
  relation?: Relation,
): Measurements {
  const findings = {
    ...amplitudes(stats),
    ...cycles(typeof shape === "string" ? shape : shape.period),
    ...slopes(waveform, channel, shape),
    ...relation,
  };
  const entries = Object.entries(findings);
  const figures = Object.fromEntries(
    entries.map(([key, found]) => [
      key,
      typeof found === "number" && Number.isFinite(found) ? found : null,
    ]),
  ) as Record<Exclude<keyof typeof findings, keyof Relation>, number | null>;
  const reasons = entries.flatMap(([key, found]) =>
    typeof found === "string" ? [[key, found] as const] : [],
  );
  const skipped = waveform.sampleCount - stats.count;
  const [positiveWidth, negativeWidth] = [true, false].map((isHigh) =>
    typeof shape !== "string" && shape.isDistinct ? widths(shape.edges, isHigh) : undefined,
  );
  return {
    name: channel.name,
    unit: channel.unit,
    ...figures,
    ...(positiveWidth && { positiveWidth }),
    ...(negativeWidth && { negativeWidth }),
    ...(skipped > 0 && { skipped }),
    ...(reasons.length > 0 && { reasons: Object.fromEntries(reasons) }),
  };
}

function amplitudes(stats: Statistics): Findings<"min" | "max" | "mean" | "rms" | "peakToPeak"> {
  const { count, min, max, mean, rms } = stats;
  if (count > 0) return { min, max, mean: tidy(mean), rms: tidy(rms), peakToPeak: tidy(max - min) };
  const why = "no valid samples";
  return { min: why, max: why, mean: why, rms: why, peakToPeak: why };
}

function cycles(period: Shape["period"]): Findings<"frequencyHz" | "periodS" | "dutyPercent"> {
  if (typeof period === "string")
    return { frequencyHz: period, periodS: period, dutyPercent: period };
  return {
    frequencyHz: tidy(1 / period.periodS, 7),
    periodS: tidy(period.periodS, 7),
    dutyPercent: tidy(period.dutyPercent, 5),
  };
}

function slopes(waveform: Waveform, channel: Channel, shape: Shape | string): Slopes {
  const none = (why: string): Slopes => ({ riseTimeS: why, fallTimeS: why, overshootPercent: why });
  if (typeof shape === "string") return none(shape);
  if (isLogic(channel)) return none("a logic channel");
  if (!shape.isDistinct) return none("no distinct high and low levels");
  return slopesOf(waveform, channel, shape);
}

/** The widths of the whole pulses of one polarity, if there are any. */
function widths({ timesS, firstRises }: EdgeTimes, isHigh: boolean): Widths | undefined {
  const first = firstRises === isHigh ? 0 : 1;
  const count = (timesS.length - first) >> 1;
  if (count <= 0) return undefined;
  const widthsS = new Float64Array(count).map(
    (_, at) => (timesS[first + 2 * at + 1] as number) - (timesS[first + 2 * at] as number),
  );
  const { mean, min, max } = statistics(widthsS);
  const deviationS = Math.sqrt(varianceOf(widthsS));
  return {
    count,
    meanS: tidy(mean, 7),
    minS: tidy(min, 7),
    maxS: tidy(max, 7),
    stdDevS: deviationS < mean * 1e-9 ? 0 : tidy(deviationS, 4),
  };
}
