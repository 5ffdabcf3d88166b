// What the simulator's probes touch. All four repeat every millisecond.

export const PERIOD_S = 1e-3;

export interface Signal {
  /** The voltage at a phase from 0 to 1. */
  volts(phase: number): number;
  /** What AC coupling takes away. */
  meanV: number;
}

const turn = 2 * Math.PI;

/** The step response of a probe that rings a little: 0 before, settling to 1. */
function step(phase: number): number {
  const angle = phase * turn * 50;
  return 1 - Math.exp(-0.7 * angle) * (Math.cos(angle) + 0.7 * Math.sin(angle));
}

export const signals: Signal[] = [
  // A square wave from 0 to 3 V, with 11% overshoot.
  { volts: (phase) => 3 * (phase < 0.5 ? step(phase) : 1 - step(phase - 0.5)), meanV: 1.5 },
  // A sine of 2 V peak, with 5% of third harmonic.
  { volts: (phase) => 2 * Math.sin(turn * phase) + 0.1 * Math.sin(3 * turn * phase), meanV: 0 },
  // A triangle from -1 to 1 V.
  { volts: (phase) => 1 - 4 * Math.abs(phase - 0.5), meanV: 0 },
  // A 12 V supply with 100 mV of ripple at 3 kHz.
  { volts: (phase) => 12 + 0.1 * Math.sin(3 * turn * phase), meanV: 12 },
];

const STEPS = 20_000;

/** The phase of the first crossing of `levelV` in that direction, if there is one. */
export function triggerPhase(
  volts: Signal["volts"],
  levelV: number,
  rising: boolean,
): number | undefined {
  const above = (at: number): number => (volts((at % STEPS) / STEPS) - levelV) * (rising ? 1 : -1);
  for (let at = 0; at < STEPS; at++) {
    const [before, next] = [above(at), above(at + 1)];
    if (before < 0 && next >= 0) return (at + before / (before - next)) / STEPS;
  }
  return undefined;
}
