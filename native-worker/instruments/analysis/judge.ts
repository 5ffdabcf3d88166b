// Whether a capture is the one that a search is for. The data_* analyses do the looking.
import type { Finding, Until } from "../../../protocols/model/search.js";
import {
  analyse,
  compare,
  formatSi,
  readWaveform,
  type Waveform,
} from "../../../services/signals/index.js";
import { tidy } from "../../../services/signals/numbers.js";
import { waveformOf, type CodedCapture } from "./coded.js";

type Check = (waveform: Waveform, until: Until) => Promise<Finding | undefined>;

const FIRST = { cursor: 0, limit: 1 };

const outOfRange: Check = async (waveform, { channel, measure, min, max }) => {
  if (!measure) return undefined;
  const query = { channel: channel ?? waveform.channels[0]?.name };
  const [figures] = (await analyse("data_measure", waveform, query, "")).channels;
  const value = figures?.[measure] ?? null;
  // A clock that has stopped has no frequency, and that is as far out of range as any.
  if (value === null)
    return { found: `${figures?.name} has no ${measure}: ${figures?.reasons?.[measure]}.` };
  const side = value < (min ?? value) ? `below ${min}` : value > (max ?? value) && `above ${max}`;
  return side
    ? { found: `${figures?.name} has ${measure} ${value}, which is ${side}.` }
    : undefined;
};

const pulse =
  (kind: "narrowerThanS" | "widerThanS" | "runts", noun: string): Check =>
  async (waveform, until) => {
    if (!until[kind]) return undefined;
    const query = { channel: until.channel, [kind]: until[kind], ...FIRST };
    const { name, edges } = await analyse("data_edges", waveform, query, "");
    const [{ timeS, widthS = 0 } = {}] = edges;
    if (timeS === undefined) return undefined;
    return { found: `${name} has a ${noun} of ${formatSi(widthS, "s")}.`, timeS };
  };

const busError: Check = async (waveform, { channel, protocol, options }) => {
  if (!protocol) return undefined;
  const query = { channel, protocol, options, filter: { error: true }, ...FIRST };
  const [frame] = (await analyse("data_decode", waveform, query, "")).frames;
  return frame && { found: `A ${protocol} frame has a ${frame.error} error.`, timeS: frame.timeS };
};

/** The reference of the latest search, so that it is read only once. */
let latest: { path: string; waveform: Waveform } | undefined;

const departure: Check = async (waveform, { channel, reference: path, tolerance }) => {
  if (path === undefined) return undefined;
  if (latest?.path !== path) latest = { path, waveform: await readWaveform(path) };
  const { verdict } = compare(latest.waveform, waveform, { channel, tolerance });
  if (!verdict.firstDeparture) return undefined;
  const { channel: name, timeS, a, b } = verdict.firstDeparture;
  const found = `${name} is ${b} where the reference is ${a}.`;
  return { found, timeS: tidy(timeS + verdict.offsetS, 10) };
};

const checks = [
  outOfRange,
  pulse("narrowerThanS", "pulse"),
  pulse("widerThanS", "pulse"),
  pulse("runts", "runt"),
  busError,
  departure,
];

/** `until.reference` is a path on the bench. */
export async function judge(capture: CodedCapture, until: Until): Promise<Finding | undefined> {
  const waveform = waveformOf(capture);
  for (const check of checks) {
    const finding = await check(waveform, until);
    if (finding) return finding;
  }
  return undefined;
}
