// What one of the simulator's probes touches.

/** The voltage at a phase from 0 to 1. */
export type Cycle = (phase: number) => number;

export interface Signal {
  periodS: number;
  volts: Cycle;
  /** Looking at this many evenly spaced phases misses no pulse. */
  steps: number;
  /** What AC coupling takes away. */
  meanV: number;
  /** In one acquisition of `every`, the cycle that holds the trigger is this one. */
  rare?: { every: number; volts: Cycle } | undefined;
}

const USUAL_STEPS = 20_000;
const MEAN_STEPS = 1_000_000;

export function repeating(periodS: number, volts: Cycle, steps = USUAL_STEPS): Signal {
  const count = Math.min(steps, MEAN_STEPS);
  let sumV = 0;
  for (let at = 0; at < count; at++) sumV += volts((at + 0.5) / count);
  return { periodS, volts, steps, meanV: sumV / count };
}

export const steady = (volts: number): Signal => repeating(1, () => volts, 1);

const HALVINGS = 30;

/** The time in its cycle at which the signal first crosses `levelV` in that direction, if it does. */
export function firstCrossingS(
  { periodS, volts, steps }: Signal,
  levelV: number,
  rising: boolean,
): number | undefined {
  const isPast = (step: number): boolean =>
    (volts((step % steps) / steps) - levelV) * (rising ? 1 : -1) >= 0;
  for (let step = 0, wasPast = isPast(0); step < steps; step++) {
    const willBePast = isPast(step + 1);
    if (willBePast && !wasPast) {
      let before = step;
      for (let half = 1; half <= HALVINGS; half++)
        if (!isPast(before + 2 ** -half)) before += 2 ** -half;
      return (before / steps) * periodS;
    }
    wasPast = willBePast;
  }
  return undefined;
}
