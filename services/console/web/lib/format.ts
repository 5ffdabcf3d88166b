import type { InstrumentInfo } from "../../../../protocols/model/bench.js";

export { count, counted } from "../../../../protocols/text/phrases.js";

const clockFormat = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const dayFormat = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });

/** In the browser's time zone, with the day unless it is today. */
export function when(iso: string): string {
  const date = new Date(iso);
  const isToday = date.toDateString() === new Date().toDateString();
  return `${isToday ? "" : `${dayFormat.format(date)}, `}${clockFormat.format(date)}`;
}

export function duration(ms: number): string {
  if (ms < 60_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`;
  const [minutes, seconds] = [Math.floor(ms / 60_000), Math.floor(ms / 1000) % 60];
  return minutes < 60
    ? `${minutes} m ${seconds} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} m`;
}

export const clamp = (value: number, low: number, high: number): number =>
  Math.max(low, Math.min(high, value));

/** For a `class` attribute: the names whose flag is set. */
export const classes = (flags: Record<string, unknown>): string =>
  Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");

/** Nobody should take a simulator's trace for a measurement. */
export const instrumentName = ({ name, simulated }: InstrumentInfo): string =>
  simulated && name !== "simulated" ? `${name} (simulated)` : name;
