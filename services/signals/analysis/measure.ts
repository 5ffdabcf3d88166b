import type { Measurements } from "../../../protocols/operations/data.js";
import { formatSi } from "../format.js";
import { tidy, timeAt, type Channel, type TimeAxis } from "../waveform.js";
import { stateLevels, statistics, type Levels, type Statistics } from "./levels.js";
import { crossing, scanTransitions } from "./transitions.js";

/** A figure, or why there is none. */
type Finding = number | string;
type Findings<Name extends keyof Measurements> = Record<Name, Finding>;
type Cycles = Findings<"frequencyHz" | "periodS" | "dutyPercent">;
type Edges = Findings<"riseTimeS" | "fallTimeS" | "overshootPercent">;

const noCycles = (why: string): Cycles => ({ frequencyHz: why, periodS: why, dutyPercent: why });
const noEdges = (why: string): Edges => ({ riseTimeS: why, fallTimeS: why, overshootPercent: why });

/** Cycles whose lengths scatter by more than this share of their mean have no one frequency. */
const MAX_SCATTER = 0.2;

export function measure(axis: TimeAxis, { name, unit, samples }: Channel): Measurements {
  const stats = statistics(samples);
  const findings = { ...amplitudes(stats), ...shape(axis, samples, stats) };
  const entries = Object.entries(findings);
  const figures = Object.fromEntries(
    entries.map(([key, found]) => [
      key,
      typeof found === "number" && Number.isFinite(found) ? found : null,
    ]),
  ) as Record<keyof typeof findings, number | null>;
  const reasons = entries.flatMap(([key, found]) =>
    typeof found === "string" ? [[key, found] as const] : [],
  );
  const skipped = samples.length - stats.count;
  return {
    name,
    unit,
    ...figures,
    ...(skipped > 0 && { skipped }),
    ...(reasons.length > 0 && { reasons: Object.fromEntries(reasons) }),
  };
}

function amplitudes({
  count,
  min,
  max,
  mean,
  rms,
}: Statistics): Findings<"min" | "max" | "mean" | "rms" | "peakToPeak"> {
  if (count > 0) return { min, max, mean: tidy(mean), rms: tidy(rms), peakToPeak: tidy(max - min) };
  const why = "no valid samples";
  return { min: why, max: why, mean: why, rms: why, peakToPeak: why };
}

function shape(axis: TimeAxis, samples: Float64Array, stats: Statistics): Cycles & Edges {
  const none = (why: string): Cycles & Edges => ({ ...noCycles(why), ...noEdges(why) });
  if (stats.count === 0) return none("no valid samples");
  if (stats.min === stats.max) return none("the signal is flat");
  const levels = stateLevels(samples, stats);
  if (levels.top - levels.base < 0.2 * (stats.max - stats.min))
    return none("no distinct high and low levels");
  return { ...cycles(axis, samples, levels), ...edges(axis, samples, levels, stats) };
}

const share = ({ base, top }: Levels, fraction: number): number => base + fraction * (top - base);

/** The whole cycles from the first edge to the last one of the same slope. */
function cycles(axis: TimeAxis, samples: Float64Array, levels: Levels): Cycles {
  let firstRises: boolean | undefined;
  let [count, totalS, squares, highS, startS, turnS] = [0, 0, 0, 0, NaN, NaN];
  scanTransitions(samples, share(levels, 0.3), share(levels, 0.7), (edge) => {
    const timeS = timeAt(axis, crossing(samples, edge, share(levels, 0.5)));
    firstRises ??= edge.rising;
    if (edge.rising !== firstRises) {
      turnS = timeS;
      return;
    }
    if (!Number.isNaN(startS)) {
      count++;
      totalS += timeS - startS;
      squares += (timeS - startS) ** 2;
      highS += firstRises ? turnS - startS : timeS - turnS;
    }
    startS = timeS;
  });
  if (count === 0) return noCycles("less than one whole cycle");
  const periodS = totalS / count;
  const scatter = Math.sqrt(Math.max(0, squares / count - periodS ** 2)) / periodS;
  if (!(scatter <= MAX_SCATTER))
    return noCycles(`not periodic: cycle lengths scatter by ${Math.round(100 * scatter)}%`);
  return {
    frequencyHz: tidy(1 / periodS, 7),
    periodS: tidy(periodS, 7),
    dutyPercent: tidy((100 * highS) / totalS, 5),
  };
}

/** The mean time from 10% to 90% of the way between the levels. */
function edges(axis: TimeAxis, samples: Float64Array, levels: Levels, { max }: Statistics): Edges {
  const [low, high] = [share(levels, 0.1), share(levels, 0.9)];
  const tally = (): Record<"count" | "resolved" | "totalS", number> => ({
    count: 0,
    resolved: 0,
    totalS: 0,
  });
  const [rises, falls] = [tally(), tally()];
  scanTransitions(samples, low, high, (edge) => {
    const own = edge.rising ? rises : falls;
    own.count++;
    if (edge.to - edge.from > 1) own.resolved++;
    own.totalS += Math.abs(
      timeAt(axis, crossing(samples, edge, high)) - timeAt(axis, crossing(samples, edge, low)),
    );
  });
  const meanOf = ({ count, resolved, totalS }: typeof rises, slope: string): Finding => {
    if (count === 0) return `no ${slope} edge`;
    if (resolved * 2 < count)
      return `shorter than a sample (${formatSi(axis.sampleIntervalS, "s")})`;
    return tidy(totalS / count, 5);
  };
  return {
    riseTimeS: meanOf(rises, "rising"),
    fallTimeS: meanOf(falls, "falling"),
    overshootPercent:
      rises.count === 0
        ? "no rising edge"
        : tidy((100 * (max - levels.top)) / (levels.top - levels.base), 4),
  };
}
