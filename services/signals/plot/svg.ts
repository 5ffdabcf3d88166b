// One panel for each channel, over one axis of time.
import { clip } from "../../../protocols/text/phrases.js";
import { bucketBounds, extremesOf } from "../analyses/envelope.js";
import type { Statistics } from "../analyses/levels.js";
import { statisticsOf } from "../analyses/statistics.js";
import { formatSi } from "../format.js";
import { isLogic, timeAt, valueAt, type Channel, type Waveform } from "../waveform.js";
import { Scale } from "./scale.js";

export const FONT = "Roboto Mono";
export const TRACE_COLOURS = ["#1f5fbf", "#c8500a", "#12805c", "#a8329b"];
const [INK, FAINT, GRID] = ["#1c1e21", "#5f6670", "#e3e5e8"];
const [WIDTH, LEFT, RIGHT, TOP, BOTTOM, CAPTION] = [1000, 96, 968, 36, 34, 28];
const MAX_PANELS = 8;

export function plotSvg(waveform: Waveform, title: string): string {
  const channels = waveform.channels.slice(0, MAX_PANELS);
  const panelPx = Math.max(130, Math.round(400 / channels.length / 10) * 10);
  const height = TOP + channels.length * (CAPTION + panelPx) + BOTTOM;
  const endS = timeAt(waveform, Math.max(1, waveform.sampleCount - 1));
  const x = new Scale(
    waveform.startTimeS,
    endS > waveform.startTimeS ? endS : waveform.startTimeS + 1,
    LEFT,
    RIGHT,
  );
  const hidden = waveform.channels.length - channels.length;
  const summary =
    `${waveform.sampleCount.toLocaleString("en")} samples, ${formatSi(waveform.sampleIntervalS, "s")} apart` +
    `${waveform.timesS ? " on average" : ""}${hidden > 0 ? `; ${hidden} more channels` : ""}`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="${FONT}" font-size="13">`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    text(
      LEFT,
      24,
      title.length > 44 ? `${title.slice(0, 41)}...` : title,
      `fill="${INK}" font-size="16"`,
    ),
    text(RIGHT, 24, summary, `fill="${FAINT}" text-anchor="end"`),
    ...channels.flatMap((channel, at) => {
      const top = TOP + CAPTION + at * (CAPTION + panelPx);
      return panel(waveform, channel, x, {
        top,
        bottom: top + panelPx,
        colour: TRACE_COLOURS[at % TRACE_COLOURS.length] ?? INK,
      });
    }),
    ...timeTicks(x).map(({ px, label }) =>
      text(px, height - 14, label, `fill="${INK}" text-anchor="middle"`),
    ),
    "</svg>",
  ].join("\n");
}

const timeTicks = (x: Scale): ReturnType<Scale["ticks"]> => x.ticks("s", 85);

function panel(
  waveform: Waveform,
  channel: Channel,
  x: Scale,
  { top, bottom, colour }: { top: number; bottom: number; colour: string },
): string[] {
  const stats = statisticsOf(waveform, channel);
  const [min, max] = stats.count > 0 ? [stats.min, stats.max] : [0, 0];
  const margin = (max - min) * 0.06 || Math.abs(max) * 0.1 || 1;
  const y = new Scale(min - margin, max + margin, bottom, top);
  const levels = y.ticks(channel.unit, (bottom - top) / 10 + 12);
  const grid = [
    ...timeTicks(x).map(({ px }) => `M${px + 0.5} ${top}V${bottom}`),
    ...levels.map(({ px }) => `M${LEFT} ${px + 0.5}H${RIGHT}`),
  ];
  return [
    `<path d="${grid.join("")}" stroke="${GRID}"/>`,
    `<path d="M${LEFT - 1.5} ${top - 0.5}H${RIGHT + 1.5}V${bottom + 0.5}H${LEFT - 1.5}Z" stroke="${FAINT}" fill="none"/>`,
    ...levels.map(({ px, label }) =>
      text(LEFT - 8, px + 5, label, `fill="${INK}" text-anchor="end"`),
    ),
    text(LEFT, top - 7, clip(channel.name, 30), `fill="${colour}" font-size="14"`),
    text(RIGHT, top - 7, caption(waveform, channel, stats), `fill="${FAINT}" text-anchor="end"`),
    waveform.sampleCount > 2 * (RIGHT - LEFT)
      ? `<path d="${envelope(waveform, channel, y)}" stroke="${colour}" stroke-linecap="square" fill="none"/>`
      : `<path d="${polyline(waveform, channel, x, y)}" stroke="${colour}" stroke-width="1.5" stroke-linejoin="round" stroke-linecap="round" fill="none"/>`,
  ];
}

function caption({ sampleCount }: Waveform, { unit }: Channel, stats: Statistics): string {
  const invalid = sampleCount - stats.count;
  const figures = stats.count > 0 ? (["min", "max", "mean"] as const) : [];
  return [
    ...figures.map((name) => `${name} ${formatSi(stats[name], unit)}`),
    ...(invalid > 0 ? [`${invalid} missing or over range`] : []),
  ].join(", ");
}

function polyline(waveform: Waveform, channel: Channel, x: Scale, y: Scale): string {
  const holds = waveform.held === true || isLogic(channel);
  return Array.from({ length: waveform.sampleCount }, (_, at) => {
    const [value, px] = [valueAt(channel, at), x.px(timeAt(waveform, at))];
    const isJoined = !Number.isNaN(valueAt(channel, at - 1));
    const step = holds && isJoined ? `H${px}` : "";
    if (Number.isNaN(value)) return step;
    return isJoined ? `${step}L${px} ${y.px(value)}` : `M${px} ${y.px(value)}h0`;
  }).join("");
}

/** Each column of pixels spans all of its samples, and is joined to the sample before them. */
function envelope(waveform: Waveform, channel: Channel, y: Scale): string {
  const bounds = bucketBounds(waveform, RIGHT - LEFT);
  return bounds
    .slice(0, -1)
    .map((from, column) => {
      const to = bounds[column + 1] ?? from;
      const [min, max] =
        to > from || waveform.held ? extremesOf(channel, Math.max(0, from - 1), to) : [NaN, NaN];
      return Number.isNaN(min) ? "" : `M${LEFT + column + 0.5} ${y.px(min)}V${y.px(max)}`;
    })
    .join("");
}

function text(x: number, y: number, content: string, attributes: string): string {
  const escaped = content
    .replace(/[\p{C}]/gu, " ")
    .replace(/[<&>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return `<text x="${x}" y="${y}" ${attributes}>${escaped}</text>`;
}
