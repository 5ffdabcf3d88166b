import { styleText } from "node:util";
import { describeWrite } from "../../../protocols/events/wording.js";
import { printable as printableLine } from "../../../protocols/text/audit-export.js";
import type { Stop, Variable } from "../../../protocols/model/debug.js";
import { baseName } from "../../../protocols/text/paths.js";
import { plainReport } from "../../../protocols/text/report-markup.js";

/** A script's text, with nothing in it that a terminal would obey. */
export const printable = (text: string): string =>
  text.replaceAll("\t", "  ").split("\n").map(printableLine).join("\n");

const styled = (style: Parameters<typeof styleText>[0], text: string): string =>
  process.stdout.isTTY && process.stdout.hasColors()
    ? styleText(style, printable(text))
    : printable(text);

export function renderVariables(variables: readonly Variable[]): string {
  const line = ({ name, value, changed }: Variable): string =>
    changed ? styled("yellow", `* ${name} = ${value}`) : printable(`  ${name} = ${value}`);
  return variables.map(line).join("\n");
}

/** The lines around `line`, with that one marked. */
export function renderSource(text: string, line: number, around: number): string {
  const first = Math.max(1, line - around);
  const lines = text.split("\n").slice(first - 1, line + around);
  return lines
    .map((content, at) => {
      const numbered = `${String(first + at).padStart(4)}  ${content.slice(0, 160)}`;
      return first + at === line ? styled("bold", `>${numbered}`) : styled("dim", ` ${numbered}`);
    })
    .join("\n");
}

/** A point reaches any statement of a run that was counted, and an event only a recorded one. */
export const momentName = ({ point, seq }: Pick<Stop, "point" | "seq">): string =>
  point === undefined ? `event ${seq}` : `point ${point}`;

export function renderStop(stop: Stop, source: string | undefined): string {
  const [top] = stop.frames ?? [];
  const heading = top
    ? `${baseName(top.source)}:${top.line} in ${top.name} (${stop.reason}, ${momentName(stop)})`
    : `The session ended: ${stop.reason ?? "it had not stopped yet"}.`;
  return [
    stop.output && styled("green", plainReport(stop.output).trimEnd()),
    styled("cyan", heading),
    stop.exception && styled("red", `${stop.exception.name}: ${stop.exception.message}`),
    top && (source === undefined ? printable(stop.text ?? "") : renderSource(source, top.line, 2)),
    stop.write && styled("yellow", describeWrite(stop.write)),
    stop.locals && renderVariables(stop.locals),
    ...(stop.warnings ?? []).map(printable),
  ]
    .filter(Boolean)
    .join("\n");
}
