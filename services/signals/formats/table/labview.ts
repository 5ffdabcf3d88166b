// LabVIEW's measurement files. Their header has a key in the first column, and a value over each
// channel. The heading X_Value stands over each column of times, even where those are left out.
import { atLine, noSamples, quoted } from "../problems.js";
import { NO_UNIT } from "../../waveform.js";
import type { Notation } from "./cells.js";
import { HeaderFields } from "./header-fields.js";
import type { Column, Row } from "./labels.js";
import type { TableLayout } from "./table-layout.js";
import { unitOf } from "./units.js";

const isTimeHeading = (cell = ""): boolean => /^x[_ ]value$/i.test(cell);

/** Undefined if the rows are not LabVIEW's. */
export function labviewLayout(rows: Row[], notation: Notation): TableLayout | undefined {
  const at = rows.findIndex(({ cells }) => isTimeHeading(cells[0]));
  const heading = rows[at];
  if (!heading) return undefined;
  const body = rows.slice(at + 1).filter(({ cells }) => !isLabviewKey(cells[0]));
  if (!body[0]) throw noSamples();
  const stated = (key: string, place: number): string =>
    rows.slice(0, at).findLast(({ cells }) => cells[0]?.toLowerCase() === key)?.cells[place] ?? "";

  const comment = heading.cells.findLastIndex((name) => /^comment$/i.test(name));
  const columns = heading.cells.flatMap((name, place): Column[] => {
    if (place === comment || !body.some(({ cells }) => cells[place])) return [];
    if (isTimeHeading(name)) return [{ place, name, role: "time", unit: { base: "s", shift: 0 } }];
    const label = stated("y_unit_label", place);
    return [
      { place, name, role: "channel", unit: unitOf(label) ?? { base: label || NO_UNIT, shift: 0 } },
    ];
  });
  const places = columns.filter(({ role }) => role === "channel").map(({ place }) => place);
  const [first] = places;
  if (first === undefined) throw noSamples();

  const dimension = stated("x_dimension", first);
  if (!/^(time|unknown|)$/i.test(dimension))
    throw atLine(
      heading.number,
      `its X values are ${quoted(dimension)}, not time.`,
      "Give a waveform over time.",
    );
  const agree = (key: string): boolean =>
    places.every((place) => stated(key, place) === stated(key, first));
  if (columns.length === places.length && !(agree("delta_x") && agree("x0"))) {
    throw atLine(
      heading.number,
      "its channels were not sampled at the same times.",
      "Save it with one X column for each channel, and choose among them with timeColumn.",
    );
  }
  return {
    notation,
    firstLine: body[0].number,
    columns,
    ignored: new Set(comment < 0 ? [] : [comment]),
    fields: new HeaderFields([
      ["Delta_X", stated("delta_x", first)],
      ["t0", stated("x0", first)],
    ]),
    notes: [],
    isHeader: ([key]) => isLabviewKey(key),
  };
}

/** A header may come again before each batch of samples. */
const isLabviewKey = (cell = ""): boolean =>
  /^(\*\*\*|\p{L}[\p{L}\d_ ]*$)/u.test(cell) && !/^(nan|inf)$/i.test(cell);
