import { isLogic, timeAt, type AnalogChannel, type Channel, type Waveform } from "../waveform.js";

/** One analog channel on its own axis of time. */
export type Trace = Waveform & { channels: [AnalogChannel] };

/** The channel, `earlierS` earlier. A logic channel becomes the list of its changes. */
export function traceOf(waveform: Waveform, channel: Channel, earlierS = 0): Trace {
  const startTimeS = waveform.startTimeS - earlierS;
  if (!isLogic(channel)) {
    const timesS = waveform.timesS?.map((timeS) => timeS - earlierS);
    return { ...waveform, startTimeS, timesS, channels: [channel] };
  }
  const { bits, unknown, name, unit } = channel;
  const rows: number[] = [];
  for (let row = 0, toLevel = 0, toKnown = 0; row < bits.length - 1;) {
    rows.push(row);
    if (toLevel === row) toLevel = bits.nextChange(row);
    if (toKnown === row) toKnown = unknown?.nextChange(row) ?? Infinity;
    row = Math.min(toLevel, toKnown);
  }
  rows.push(bits.length - 1);
  const samples = Float64Array.from(rows, (row) => (unknown?.at(row) ? NaN : bits.at(row)));
  return {
    ...waveform,
    startTimeS,
    sampleCount: rows.length,
    timesS: Float64Array.from(rows, (row) => timeAt(waveform, row) - earlierS),
    held: true,
    channels: [{ name, unit, samples }],
  };
}

/** Reads a trace's value at times that never go back. */
export class Reader {
  readonly #trace: Trace;
  /** The last sample at or before the time last read. */
  row = 0;

  constructor(trace: Trace) {
    this.#trace = trace;
  }

  valueAt(timeS: number): number {
    const trace = this.#trace;
    const { samples } = trace.channels[0];
    const last = samples.length - 1;
    while (this.row < last && timeAt(trace, this.row + 1) <= timeS) this.row++;
    const [before, fromS] = [samples[this.row] as number, timeAt(trace, this.row)];
    if (trace.held || this.row === last || timeS <= fromS || !Number.isFinite(before))
      return before;
    const share = (timeS - fromS) / (timeAt(trace, this.row + 1) - fromS);
    return before + share * ((samples[this.row + 1] as number) - before);
  }
}

/** The least (`sign` -1) or greatest (1) value within `reachS` of times that never go back. */
export class Bound {
  readonly #samples: Float64Array;
  readonly #sign: number;
  readonly #reachS: number;
  readonly #start: Reader;
  readonly #end: Reader;
  /** From `#first` on, the rows in reach that no later row outdoes. So wide reaches cost no more. */
  #rows: number[] = [];
  #first = 0;
  #next = 0;

  constructor(trace: Trace, sign: 1 | -1, reachS: number) {
    this.#samples = trace.channels[0].samples;
    this.#sign = sign;
    this.#reachS = reachS;
    this.#start = new Reader(trace);
    this.#end = new Reader(trace);
  }

  at(timeS: number): number {
    const sign = this.#sign;
    const signed = (value = NaN): number => (Number.isNaN(value) ? -Infinity : sign * value);
    const ends = Math.max(
      signed(this.#start.valueAt(timeS - this.#reachS)),
      signed(this.#end.valueAt(timeS + this.#reachS)),
    );
    const rows = this.#rows;
    const valueOf = (at: number): number => signed(this.#samples[rows[at] ?? -1]);
    for (let row = Math.max(this.#next, this.#start.row + 1); row <= this.#end.row; row++) {
      const value = signed(this.#samples[row]);
      while (rows.length > this.#first && valueOf(rows.length - 1) <= value) rows.pop();
      rows.push(row);
    }
    this.#next = this.#end.row + 1;
    while ((rows[this.#first] ?? Infinity) <= this.#start.row) this.#first++;
    const inner = valueOf(this.#first);
    if (this.#first > 1024 + rows.length / 2)
      [this.#rows, this.#first] = [rows.slice(this.#first), 0];
    return sign * Math.max(ends, inner);
  }
}
