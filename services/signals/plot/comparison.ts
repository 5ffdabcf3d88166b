// Two captures over each other, and below them a closer look at where they first part.
import type { Comparison } from "../compare/index.js";
import type { Trace } from "../compare/trace.js";
import { formatSi, shorten } from "../format.js";
import { statisticsOf } from "../analyses/statistics.js";
import { select } from "../select.js";
import { countBefore, slice } from "../waveform.js";
import { analogFrame, analogTrace } from "./analog.js";
import {
  CAPTION,
  ERROR_COLOUR,
  FAINT,
  INK,
  LEFT,
  page,
  RIGHT,
  text,
  timeLabels,
  TRACE_COLOURS,
} from "./canvas.js";
import { Scale } from "./scale.js";

const [COLOUR_A = INK, COLOUR_B = INK] = TRACE_COLOURS;
const [TOP, LABELS, MAX_PANELS] = [52, 24, 4];
/** The closer look spans this share of the whole. */
const CLOSE_SHARE = 1 / 25;

interface Panel {
  traces: [Trace, Trace];
  spanS: [number, number];
  name: string;
  caption: string;
  markS: number | undefined;
}

export function comparisonSvg(comparison: Comparison, [a, b]: [string, string]): string {
  const { within, offsetS } = comparison.verdict;
  const panels = panelsOf(comparison);
  const panelPx = Math.max(130, Math.round(400 / panels.length));
  const rowPx = CAPTION + panelPx + LABELS;
  const moved = `moved ${formatSi(Math.abs(offsetS), "s")} ${offsetS > 0 ? "earlier" : "later"}`;
  return page(TOP + panels.length * rowPx + 10, [
    text(LEFT, 22, `a: ${shorten(a, 60)}`, `fill="${COLOUR_A}" font-size="14"`),
    text(LEFT, 42, `b: ${shorten(b, 60)}`, `fill="${COLOUR_B}" font-size="14"`),
    text(
      RIGHT,
      22,
      within ? "b stays within tolerance" : "b leaves the tolerance",
      `fill="${within ? INK : ERROR_COLOUR}" font-size="16" text-anchor="end"`,
    ),
    text(RIGHT, 42, offsetS === 0 ? "" : `b is ${moved}`, `fill="${FAINT}" text-anchor="end"`),
    ...panels.flatMap((panel, at) => {
      const top = TOP + CAPTION + at * rowPx;
      return draw(panel, top, top + panelPx);
    }),
  ]);
}

/** The channels that leave the tolerance come first, the earliest of them with its closer look. */
function panelsOf({ verdict, traces }: Comparison): Panel[] {
  const { fromS, toS } = verdict;
  const panels = verdict.channels
    .map(({ name, unit, tolerance, maxDifference, firstDeparture }, at): Panel => {
      const most = maxDifference === null ? "over range" : formatSi(maxDifference, unit);
      const caption = `tolerance ${formatSi(tolerance, unit)}, greatest difference ${most}`;
      const both = traces[at] as [Trace, Trace];
      return { traces: both, spanS: [fromS, toS], name, caption, markS: firstDeparture?.timeS };
    })
    .sort((x, y) => (x.markS ?? toS + 1) - (y.markS ?? toS + 1));
  const [first, ...others] = panels.slice(0, MAX_PANELS) as [Panel, ...Panel[]];
  if (first.markS === undefined) return [first, ...others];
  const reachS = Math.max(((toS - fromS) * CLOSE_SHARE) / 2, 10 * verdict.toleranceS);
  const closer: Panel = {
    ...first,
    spanS: [Math.max(fromS, first.markS - reachS), Math.min(toS, first.markS + reachS)],
    caption: `a closer look at the first departure, at ${formatSi(first.markS, "s", 7)}`,
  };
  return [first, closer, ...others];
}

function draw(
  { traces, spanS, name, caption, markS }: Panel,
  top: number,
  bottom: number,
): string[] {
  const [fromS, toS] = spanS;
  const x = new Scale(fromS, toS > fromS ? toS : fromS + 1, LEFT, RIGHT);
  const parts = traces.map((trace) => {
    // The rows on either side of the span may lie far outside it, where values hold.
    if (trace.held) return select(trace, { fromS, toS }) as Trace;
    const to = Math.min(trace.sampleCount, countBefore(trace, toS) + 1);
    return slice(trace, Math.max(0, countBefore(trace, fromS) - 1), to) as Trace;
  });
  const stats = parts.map((part) => statisticsOf(part, part.channels[0]));
  const range = {
    min: Math.min(...stats.map(({ min }) => min)),
    max: Math.max(...stats.map(({ max }) => max)),
  };
  const { y, marks } = analogFrame(x, range, traces[0].channels[0].unit, top, bottom);
  return [
    ...marks,
    text(LEFT, top - 7, shorten(name, 30), `fill="${INK}" font-size="14"`),
    text(RIGHT, top - 7, caption, `fill="${FAINT}" text-anchor="end"`),
    ...parts.map((part, at) => {
      const trace = analogTrace(part, part.channels[0], x, y, at === 0 ? COLOUR_A : COLOUR_B);
      return at === 0 ? trace : `<g opacity="0.7">${trace}</g>`;
    }),
    markS === undefined
      ? ""
      : `<path d="M${x.px(markS)} ${top}V${bottom}" stroke="${ERROR_COLOUR}" stroke-dasharray="5 4"/>`,
    ...timeLabels(x, bottom + 18),
  ];
}
