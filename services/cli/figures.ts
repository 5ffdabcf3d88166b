// The results of data_measure, data_edges and data_compare, as tables for a terminal.
import type { Measurements, Widths } from "../../protocols/operations/data.js";
import type { Result } from "../../protocols/operations/index.js";
import { formatSi } from "../signals/format.js";
import { table } from "./table.js";

type Figure = keyof Omit<Measurements, "name" | "unit" | "reasons" | "skipped">;

const rows: [label: string, key: Figure, unit?: string][] = [
  ["min", "min"],
  ["max", "max"],
  ["mean", "mean"],
  ["rms", "rms"],
  ["peak to peak", "peakToPeak"],
  ["frequency", "frequencyHz", "Hz"],
  ["period", "periodS", "s"],
  ["duty", "dutyPercent", "%"],
  ["rise time", "riseTimeS", "s"],
  ["fall time", "fallTimeS", "s"],
  ["overshoot", "overshootPercent", "%"],
  ["positive width", "positiveWidth"],
  ["negative width", "negativeWidth"],
  ["delay", "delayS", "s"],
  ["phase", "phaseDeg", "°"],
  ["gain", "gain", ""],
  ["", "gainDb", "dB"],
];

/** A figure that does not apply refers to a footnote. */
export function measurementTable(channels: Measurements[]): string {
  const reasons = [...new Set(channels.flatMap((channel) => Object.values(channel.reasons ?? {})))];
  const cellOf = (channel: Measurements, key: Figure, unit = channel.unit): string => {
    const value = channel[key];
    if (value === null) return `[${reasons.indexOf(channel.reasons?.[key] ?? "") + 1}]`;
    if (value === undefined) return "";
    return typeof value === "number" ? formatSi(value, unit, 7) : widthsCell(value);
  };
  const cells = rows
    .filter(([, key]) => channels.some((channel) => key in channel))
    .map(([label, key, unit]) => [label, ...channels.map((channel) => cellOf(channel, key, unit))]);
  if (channels.some(({ skipped }) => skipped)) {
    cells.push(["missing or over range", ...channels.map(({ skipped = 0 }) => String(skipped))]);
  }
  const footnotes = reasons.map((reason, at) => `\n[${at + 1}] ${reason}`).join("");
  return `${table([["", ...channels.map(({ name }) => name)], ...cells])}${footnotes && `\n${footnotes}`}`;
}

const widthsCell = ({ meanS, stdDevS }: Widths): string =>
  formatSi(meanS, "s") + (stdDevS > 0 ? ` ± ${formatSi(stdDevS, "s", 2)}` : "");

export function edgeTable(result: Result<"data_edges">): string {
  const { name, unit, level, total, edges, hasMore, nextCursor } = result;
  const summary = `${total} found in ${name}, around ${formatSi(level, unit)}`;
  const cells = edges.map(({ timeS, slope, widthS, peak }) => [
    formatSi(timeS, "s", 9),
    slope,
    ...(widthS === undefined ? [] : [`${formatSi(widthS, "s")} wide`]),
    ...(peak === undefined ? [] : [`reaches ${formatSi(peak, unit)}`]),
  ]);
  return [
    summary,
    ...(cells.length > 0 ? [table(cells)] : []),
    ...(hasMore ? [`Add --cursor ${nextCursor} for more.`] : []),
  ].join("\n");
}

export function comparisonTable(verdict: Omit<Result<"data_compare">, "image">): string {
  const { within, offsetS, channels } = verdict;
  const cells = channels.map(({ name, unit, tolerance, maxDifference, firstDeparture: first }) => {
    const amount = (value: number | null): string =>
      value === null ? "over range" : formatSi(value, unit);
    const where = first
      ? `at ${formatSi(first.timeS, "s", 7)}, by ${amount(first.difference)}`
      : "none";
    return [name, amount(tolerance), amount(maxDifference), where];
  });
  const summary = `The second waveform ${within ? "stays within" : "leaves"} the tolerance, at an offset of ${formatSi(offsetS, "s")}.`;
  return `${summary}\n\n${table([["", "tolerance", "greatest difference", "first departure"], ...cells])}`;
}
