// Dates and times of day in a column of times, as Saleae and data loggers write them.

const STAMP =
  /^(?:(\d{4}-\d\d-\d\d)[T ])?(\d+):([0-5]\d):([0-5]\d)(?:[.,](\d{1,12}))? ?(Z|[-+]\d\d:?\d\d)?$/i;

/** Whole seconds and picoseconds, kept apart because one double of them would lose nanoseconds. */
function parseStamp(cell: string): [seconds: number, picoseconds: number] | undefined {
  const [, date = "1970-01-01", hours, minutes, seconds, fraction = "", zone = "Z"] =
    STAMP.exec(cell) ?? [];
  if (hours === undefined) return undefined;
  const midnightS = Date.parse(`${date}T00:00:00${zone.toUpperCase()}`) / 1000;
  const wholeS = midnightS + 3600 * Number(hours) + 60 * Number(minutes) + Number(seconds);
  return Number.isNaN(wholeS) ? undefined : [wholeS, Number(fraction.padEnd(12, "0"))];
}

/** If `first` is a stamp, a function that gives the seconds from it to another. */
export function secondsSince(first: string): ((cell: string) => number | undefined) | undefined {
  const origin = parseStamp(first);
  if (!origin) return undefined;
  return (cell) => {
    const stamp = parseStamp(cell);
    return stamp && ((stamp[0] - origin[0]) * 1e12 + (stamp[1] - origin[1])) / 1e12;
  };
}
