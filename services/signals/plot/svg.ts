// A row for each channel, and one for a bus's frames, over one axis of time.
import type { Decoded } from "../decoders/index.js";
import { formatSi, shorten } from "../format.js";
import { isLogic, isStill, timeAt, type Channel, type Waveform } from "../waveform.js";
import { analogRow } from "./analog.js";
import { FAINT, INK, LEFT, page, RIGHT, text, timeLabels, TRACE_COLOURS } from "./canvas.js";
import { framesRow } from "./frames.js";
import { logicRow } from "./logic.js";
import { Scale } from "./scale.js";

const [TOP, BOTTOM] = [36, 34];
const [MAX_PANELS, MAX_LANES] = [8, 32];

export function plotSvg(waveform: Waveform, title: string, bus?: Decoded): string {
  const { startTimeS, sampleCount } = waveform;
  const endS = timeAt(waveform, Math.max(1, sampleCount - 1));
  const x = new Scale(startTimeS, endS > startTimeS ? endS : startTimeS + 1, LEFT, RIGHT);
  const channels = channelsToDraw(waveform, bus);
  const panels = channels.filter((channel) => !isLogic(channel)).length;
  const panelPx = Math.max(130, Math.round(400 / panels / 10) * 10);
  const rows = channels.map((channel, at) => {
    const colour = TRACE_COLOURS[at % TRACE_COLOURS.length] ?? INK;
    return isLogic(channel)
      ? logicRow(waveform, channel, x, colour)
      : analogRow(waveform, channel, x, { panelPx, colour });
  });
  if (bus) rows.push(framesRow(bus, x));

  const topOf = (row: number): number =>
    rows.slice(0, row).reduce((top, { heightPx }) => top + heightPx, TOP);
  const height = topOf(rows.length) + BOTTOM;
  const hidden = waveform.channels.length - channels.length;
  const summary =
    `${sampleCount.toLocaleString("en")} samples, ${formatSi(waveform.sampleIntervalS, "s")} apart` +
    `${waveform.timesS ? " on average" : ""}${hidden > 0 ? `; ${hidden} more channels` : ""}`;
  // The title's characters are a quarter wider than the summary's, and the two share a line.
  const titleChars = Math.min(44, Math.floor((108 - summary.length) / 1.25));
  return page(height, [
    text(LEFT, 24, shorten(title, titleChars), `fill="${INK}" font-size="16"`),
    text(RIGHT, 24, summary, `fill="${FAINT}" text-anchor="end"`),
    ...rows.flatMap((row, at) => row.draw(topOf(at))),
    ...timeLabels(x, height - 14),
  ]);
}

/** Analog channels, logic channels, and last the bus's own, so that those lie by its frames. */
function channelsToDraw({ channels }: Waveform, bus: Decoded | undefined): Channel[] {
  const place = ({ name }: Channel): number => bus?.channelNames.indexOf(name) ?? -1;
  const ofBus = channels.filter((each) => place(each) >= 0).sort((a, b) => place(a) - place(b));
  // Beside a bus, a logic analyzer's unused inputs are only clutter.
  const others = channels.filter((each) => place(each) < 0 && !(ofBus.length > 0 && isStill(each)));
  return [
    ...others.filter((each) => !isLogic(each)).slice(0, MAX_PANELS),
    ...others.filter(isLogic).slice(0, MAX_LANES),
    ...ofBus,
  ];
}
