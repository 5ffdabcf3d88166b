// A logic channel, in a narrow lane.
import { extremesOf } from "../analyses/envelope.js";
import { shorten } from "../format.js";
import { countBefore, type LogicChannel, type Waveform } from "../waveform.js";
import { FAINT, LEFT, RIGHT, text, timeGrid, type Row } from "./canvas.js";
import type { Scale } from "./scale.js";

const [LANE, TRACE] = [34, 22];

/** Each column of pixels is low, high, unknown or, if it holds any edge, both low and high. */
export function logicRow(waveform: Waveform, channel: LogicChannel, x: Scale, colour: string): Row {
  const samplesBefore = (px: number): number =>
    countBefore(waveform, x.min + ((x.max - x.min) * (px - LEFT)) / (RIGHT - LEFT));
  const draw = (top: number): string[] => {
    const [high, low] = [top + LANE - TRACE, top + LANE];
    let [trace, shade, unknown] = ["", "", ""];
    for (let px = LEFT; px < RIGHT; px++) {
      const from = Math.max(0, samplesBefore(px) - 1);
      const [min, max] = extremesOf(channel, from, Math.max(from + 1, samplesBefore(px + 1)));
      const column = `M${px + 0.5} ${high - 1}V${low}`;
      if (Number.isNaN(min)) unknown += column;
      else if (min !== max) trace += column;
      else trace += `M${px} ${(max === 1 ? high : low) - 0.5}h1`;
      if (min === 1) shade += column;
    }
    // The ends of long names, such as Channel_12, are what tells them apart.
    const name = [...shorten([...channel.name].reverse().join(""), 11)].reverse().join("");
    return [
      timeGrid(x, top, low),
      `<path d="${shade}" stroke="${colour}" opacity="0.12"/>`,
      `<path d="${unknown}" stroke="${FAINT}" opacity="0.4"/>`,
      `<path d="${trace}" stroke="${colour}"/>`,
      text(LEFT - 8, low - 6, name, `fill="${colour}" text-anchor="end"`),
    ];
  };
  return { heightPx: LANE, draw };
}
