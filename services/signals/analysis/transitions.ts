export interface Transition {
  rising: boolean;
  /** The last sample on the side that it left. */
  from: number;
  /** The first sample on the side that it reached. */
  to: number;
}

/** Visits each passage from below `low` to above `high`, or back. Noise between them is no edge. */
export function scanTransitions(
  samples: Float64Array,
  low: number,
  high: number,
  visit: (transition: Transition) => void,
): void {
  let side = 0;
  let from = 0;
  for (let at = 0; at < samples.length; at++) {
    const value = samples[at] as number;
    const now = value >= high ? 1 : value <= low ? -1 : 0;
    if (now === 0) continue;
    if (now === -side) visit({ rising: now > 0, from, to: at });
    side = now;
    from = at;
  }
}

/** Where, between samples, a transition passes `level`: midway, if noise takes it past twice. */
export function crossing(samples: Float64Array, { rising, from, to }: Transition, level: number): number {
  const sign = rising ? 1 : -1;
  const beyond = (at: number): number => sign * ((samples[at] as number) - level);
  let first = from + 1;
  while (first < to && !(beyond(first) >= 0)) first++;
  let last = to - 1;
  while (last > from && !(beyond(last) <= 0)) last--;
  const after = (at: number): number => {
    const fraction = beyond(at) / (beyond(at) - beyond(at + 1));
    return at + (Number.isFinite(fraction) ? fraction : 0.5);
  };
  return (after(first - 1) + after(last)) / 2;
}
