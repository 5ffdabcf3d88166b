// Makes the recording that the example reads: an engine at idle, in which cylinder 3 misfires.

const SAMPLES_PER_S = 20_000;
const IDLE_RPM = 900;
const FIRING_ORDER = [1, 3, 4, 2];
const CYCLES = 8;
const MISFIRE = { cylinder: 3, cycles: [1, 4, 6], slowdown: 0.05 };

/** @returns {string} CSV: time, the sensor of the 60-2 wheel, and cylinder 1's sync pulse. */
export function crankshaftCsv() {
  const rows = ["Time (s),Crank (V),Sync (V)"];
  // Cylinder 1 fires at 0 degrees, which is also the first tooth after the gap.
  for (let degrees = -90, sample = 0; degrees < CYCLES * 720 + 200; sample++) {
    const sync = modulo(degrees + 30, 720) < 10 ? 5 : 0;
    rows.push(`${(sample / SAMPLES_PER_S).toFixed(5)},${sensorVolts(degrees).toFixed(3)},${sync}`);
    degrees += (rpmAt(degrees) * 6) / SAMPLES_PER_S;
  }
  return `${rows.join("\n")}\n`;
}

/** @param {number} degrees */
function sensorVolts(degrees) {
  const tooth = modulo(degrees, 360) / 6;
  return tooth < 58 ? 4 * Math.sin(2 * Math.PI * tooth) : 0;
}

/**
 * Each stroke speeds the shaft up and slows it down; a misfire takes speed off, which comes back.
 * @param {number} degrees
 */
function rpmAt(degrees) {
  let lost = 0;
  for (const cycle of MISFIRE.cycles) {
    const since = degrees - (cycle * 720 + FIRING_ORDER.indexOf(MISFIRE.cylinder) * 180);
    if (since > 0) lost += MISFIRE.slowdown * Math.min(1, since / 40) * Math.exp(-since / 400);
  }
  return IDLE_RPM * (1 + 0.02 * Math.sin((degrees * Math.PI) / 90) - lost);
}

/** @type {(value: number, by: number) => number} */
const modulo = (value, by) => ((value % by) + by) % by;
