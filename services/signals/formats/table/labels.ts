// Gives each column of samples the name and unit that stand above it.
import { isComment, isNumber, splitCells, type Line, type Notation } from "./cells.js";
import { fieldIn } from "./header-fields.js";

import { INDEX, isAbbreviation, splitLabel, unitCell, type Label, type Unit } from "./units.js";

export interface Row extends Line {
  cells: string[];
}

export interface Column {
  /** The column's position in a row, from 0. */
  place: number;
  name: string;
  /** The heading as it was written. */
  label?: string | undefined;
  unit?: Unit | undefined;
  unitInCells?: Unit | undefined;
  /** What the column's heading says that it holds, if it says. */
  role?: "time" | "index" | "segment" | "channel" | undefined;
  /** The line of the column's heading. */
  line?: number | undefined;
  /** Each row of this column of times holds until the next. */
  holds?: boolean | undefined;
  /** Reads a cell that is not a number. */
  parse?: ((cell: string) => number | undefined) | undefined;
}

/** Our exports put this over the times of a list of changes. */
export const TIME_OF_CHANGE = "Time of change";

const timeName =
  /^(t|x|x.?axis|(relative |elapsed )?(time|time of change|times|timestamp|zeit|temps|tiempo|tempo|tijd|tid|czas|aika|время|时间|時間|시간)( ?\d| ?[([].*)?)$/i;
const indexName = /^(#|n|no\.?|nr\.?|idx|index|row|sample ?(no\.?|number|index|#))$/i;
const segmentName = /^(segment|frame)( ?(no\.?|number|index|#))?$/i;
const channelName = /^(c|ch|chan|channel|kanal|canal|math|ref)[ _]?(\d+|[a-h])$|^(volt|ampl)/i;
export const saysNothing = /^(values?|logic|-|)$/i;

export function labelColumns(above: Row[], places: number[], notation: Notation): Column[] {
  // GW Instek has no heading, and its key "Time" above "Waveform Data" would pass for one.
  const start = above.findLastIndex(
    ({ cells }) => fieldIn(cells[0] ?? "")?.name === "waveformData",
  );
  const upwards = above
    .slice(start + 1)
    .map((row) => ({ line: row.number, labels: labelsOf(row, places, notation) }))
    .filter(({ labels }) => !labels?.every((label) => label === "-"))
    .reverse();
  const { names, units } = findHeading(upwards);
  const line = (units ?? names)?.line;
  const hasTime = names?.labels?.some((text) => timeName.test(splitLabel(text).name)) ?? false;
  return places.map((place, at) => {
    const text = names?.labels?.[at] ?? "";
    const label = labelOf(text, hasTime);
    const cell = units?.labels?.[at] ?? "";
    const stated = saysNothing.test(cell) ? undefined : { base: cell, shift: 0 };
    const known = unitCell(cell) ?? label.unit;
    const unit = known ?? stated ?? unknownTimeUnit(label.name);
    const { name } = label;
    return {
      place,
      name,
      label: text,
      unit,
      role: roleOf(name, known),
      line,
      holds: name === TIME_OF_CHANGE,
    };
  });
}

/** Beside a column that is named as time, "ms" and "SPI_MS" are names. */
function labelOf(text: string, hasTime: boolean): Label {
  const { name, unit } = splitLabel(text);
  if (hasTime && unit?.base === "s" && !timeName.test(name) && !/[([]/.test(text))
    return { name: text };
  // Owon writes CH1_Voltage.
  return { name: name.replace(/(?<=^CH\d)_Voltage$/i, ""), unit };
}

interface LabelRow {
  line: number;
  labels: string[] | undefined;
}

/** A row of names, with a row of units on either side of it; or only one of the two. */
function findHeading(upwards: LabelRow[]): Record<"names" | "units", LabelRow | undefined> {
  const holdsUnits = (at: number): boolean =>
    isUnitsRow(upwards[at]?.labels ?? [], upwards[at + 1]?.labels);
  // A remark may have been put between the heading and the samples.
  const telling = upwards.findIndex(({ labels }) => labels?.some(saysWhatItIs));
  const at = holdsUnits(0) ? 0 : Math.max(0, telling);
  if (holdsUnits(at)) return { units: upwards[at], names: upwards[at + 1] };
  return { names: upwards[at], units: holdsUnits(at + 1) ? upwards[at + 1] : undefined };
}

export function saysWhatItIs(label: string): boolean {
  const { name, unit } = splitLabel(label);
  return roleOf(name, unit) !== undefined;
}

/** The row's cell over each column, unless it is a title or metadata and not a heading. */
function labelsOf(row: Row, places: number[], { separator }: Notation): string[] | undefined {
  const hasEmptyCorner = separator === ";" && /^;\S/.test(row.text);
  const commented = isComment(row.text) && !hasEmptyCorner && !/^\s*#\s*[,;\t]/.test(row.text);
  const text = commented ? row.text.replace(/^\s*[#;%/!]+/, "") : row.text;
  const cells = separator === " " ? blankSeparatedLabels(text) : splitCells(text, separator);
  const labels = places.map((at) => cells[at] ?? "");
  const [first = ""] = labels;
  const key = places[0] === 1 ? cells[0] : undefined;
  const isMetadata =
    (key && (fieldIn(key) || isNumber(first))) ||
    (fieldIn(first) && !/^(source|channel)$/i.test(first)) ||
    /^[^(]*[:=]/.test(first) ||
    labels.some((label) => /\d:\d|^#.+=/.test(label)) ||
    labels.some((label) => isNumber(label) && !/^\d\d?$/.test(label));
  const isTitle = labels.length > 1 && !labels.slice(1).some(Boolean) && !unitCell(first);
  const isProse =
    (commented || separator === " ") && cells.filter(Boolean).length > (places.at(-1) ?? 0) + 1;
  if (isMetadata || isTitle || isProse) return undefined;
  return /^source$/i.test(first) ? ["", ...labels.slice(1)] : labels;
}

/** Keeps "Time (ms)", "C1 in V" and "Channel A" whole. */
function blankSeparatedLabels(text: string): string[] {
  const joined = text.replace(/(?<=[^\s)\]]) (?=[([])|(?<=\b(channel|kanal|in)) | (?=in )/gi, "\0");
  return splitCells(joined, " ").map((label) => label.replaceAll("\0", " "));
}

function isUnitsRow(labels: string[], above: string[] | undefined): boolean {
  const filled = labels.filter((label) => !saysNothing.test(label));
  const units = filled.filter(unitCell).length;
  if (!above?.some(Boolean) && filled.some(isAbbreviation)) return false;
  const underNames =
    above?.some((label) => timeName.test(label)) && !labels.some((label) => timeName.test(label));
  return units > 0 && (units === filled.length || underNames === true);
}

/** "Time (ticks)" must not be read as seconds. */
function unknownTimeUnit(name: string): Unit | undefined {
  const base = timeName.test(name) ? /[([](.+)[)\]]/.exec(name)?.[1] : undefined;
  return base === undefined ? undefined : { base, shift: 0 };
}

function roleOf(name: string, unit: Unit | undefined): Column["role"] {
  if (unit?.base === INDEX || indexName.test(name)) return "index";
  if (segmentName.test(name)) return "segment";
  if (unit?.base === "s") return "time";
  // "T (°C)" and "X (V)" are channels.
  if (timeName.test(name) && !(unit && name.length === 1)) return "time";
  return unit || channelName.test(name) ? "channel" : undefined;
}
