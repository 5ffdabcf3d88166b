import { countBefore, timeAt } from "../waveform.js";
import { Bound, Reader, type Trace } from "./trace.js";

export interface Limits {
  fromS: number;
  toS: number;
  tolerance: number;
  toleranceS: number;
}

export type Departure = Record<"timeS" | "a" | "b", number>;

export interface Departures {
  /** How many points had a value in both traces. */
  compared: number;
  first?: Departure | undefined;
  worst?: Departure | undefined;
  /** The farthest that either trace lies from all that the other does within `toleranceS`. */
  distance: number;
}

/** Each trace is held against the other, since one may have no sample where the other has a pulse. */
export function findDepartures(a: Trace, b: Trace, limits: Limits): Departures {
  const ofB = scan(b, a, limits, (timeS, own, other) => ({ timeS, a: other, b: own }));
  const ofA = scan(a, b, limits, (timeS, own, other) => ({ timeS, a: own, b: other }));
  const isEarlier = (ofA.first?.timeS ?? Infinity) < (ofB.first?.timeS ?? Infinity);
  const { worst, distance } = ofA.distance > ofB.distance ? ofA : ofB;
  const compared = ofA.compared + ofB.compared;
  return { compared, first: (isEarlier ? ofA : ofB).first, worst, distance };
}

function scan(
  own: Trace,
  other: Trace,
  { fromS, toS, tolerance, toleranceS }: Limits,
  departure: (timeS: number, own: number, other: number) => Departure,
): Departures {
  const found: Departures = { compared: 0, distance: 0 };
  const reader = new Reader(other);
  const [least, most] = [new Bound(other, -1, toleranceS), new Bound(other, 1, toleranceS)];
  const check = (timeS: number, value: number): void => {
    const opposite = reader.valueAt(timeS);
    if (Number.isNaN(value) || Number.isNaN(opposite)) return;
    found.compared++;
    // Most points are nearer than what has been found already, and need no look to either side.
    if (value === opposite || Math.abs(value - opposite) <= Math.min(tolerance, found.distance))
      return;
    const distance = Math.max(least.at(timeS) - value, value - most.at(timeS));
    const isOutside = distance > tolerance * (1 + 1e-9);
    if (isOutside) found.first ??= departure(timeS, value, opposite);
    if (!(distance > found.distance)) return;
    found.distance = distance;
    if (isOutside) found.worst = departure(timeS, value, opposite);
  };

  const { samples } = own.channels[0];
  const start = Math.max(0, countBefore(own, fromS) - (own.held ? 1 : 0));
  for (let row = start; row < samples.length && timeAt(own, row) <= toS; row++) {
    const timeS = Math.max(fromS, timeAt(own, row));
    const untilS = own.held && row + 1 < samples.length ? timeAt(own, row + 1) : Infinity;
    if (timeS >= untilS) continue;
    check(timeS, samples[row] as number);
    // A held value may match the other trace just as that one changes, and differ from then on.
    const laterS = timeS + 2.001 * toleranceS;
    if (own.held && laterS < Math.min(untilS, toS)) check(laterS, samples[row] as number);
  }
  return found;
}
