// What every row of a plot shares: its measures, colours, grid and text.
import type { Scale } from "./scale.js";

export const FONT = "Roboto Mono";
export const TRACE_COLOURS = ["#1f5fbf", "#c8500a", "#12805c", "#a8329b"];
export const ERROR_COLOUR = "#d11a2a";
export const [INK, FAINT, GRID] = ["#1c1e21", "#5f6670", "#e3e5e8"];
export const [WIDTH, LEFT, RIGHT] = [1000, 96, 968];
/** The width of a character of 13 px, and the height of a line of text above a row. */
export const [CHARACTER_PX, CAPTION] = [7.8, 28];

/** A band across the plot. */
export interface Row {
  heightPx: number;
  draw(top: number): string[];
}

export const timeTicks = (x: Scale): ReturnType<Scale["ticks"]> => x.ticks("s", 85);

export const timeLabels = (x: Scale, y: number): string[] =>
  timeTicks(x).map(({ px, label }) => text(px, y, label, `fill="${INK}" text-anchor="middle"`));

export const page = (height: number, marks: string[]): string =>
  [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="${FONT}" font-size="13">`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    ...marks,
    "</svg>",
  ].join("\n");

export function timeGrid(x: Scale, top: number, bottom: number): string {
  const lines = timeTicks(x).map(({ px }) => `M${px + 0.5} ${top}V${bottom}`);
  return `<path d="${lines.join("")}" stroke="${GRID}"/>`;
}

export function text(x: number, y: number, content: string, attributes: string): string {
  const escaped = content
    .replace(/[\p{C}]/gu, " ")
    .replace(/[<&>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return `<text x="${x}" y="${y}" ${attributes}>${escaped}</text>`;
}
