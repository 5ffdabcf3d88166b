// The signals on the simulator's four channels: its own, or those that it is given.
import { BrokerError } from "../../../../protocols/errors.js";
import type { Given, GivenSignal } from "./given.js";
import { repeating, steady, type Cycle, type Signal } from "./signal.js";
import { can, crank, i2c, uart, type Traffic } from "./traffic.js";

const CHANNELS = 4;
const TURN = 2 * Math.PI;
const LOGIC_HIGH_V = 3.3;

export interface Probes {
  signals: Signal[];
  /** How many channels are on at the start. */
  shown: number;
}

/** The given signals take the channels in order, and the rest are at 0 V. */
export async function probesFor(given: GivenSignal[] = []): Promise<Probes> {
  if (given.length === 0) return { signals: ownSignals(), shown: 2 };
  const signals: Signal[] = [];
  for (const each of given) {
    if (signals.length + (each.kind === "i2c" ? 2 : 1) > CHANNELS) {
      throw new BrokerError("INVALID_ARGUMENT", `No channel is left for the ${each.kind} signal.`, {
        remedy: `The simulator has ${CHANNELS}. I2C takes two, and a file as many as it has.`,
      });
    }
    signals.push(...(await signalsOf(each)).slice(0, CHANNELS - signals.length));
  }
  const unused = Array<Signal>(CHANNELS - signals.length).fill(steady(0));
  return { signals: [...signals, ...unused], shown: signals.length };
}

/** The step response of a probe that rings a little: 0 before, settling to 1. */
function step(phase: number): number {
  const angle = phase * TURN * 50;
  return 1 - Math.exp(-0.7 * angle) * (Math.cos(angle) + 0.7 * Math.sin(angle));
}

function ownSignals(): Signal[] {
  const cycles: Cycle[] = [
    // A square wave from 0 to 3 V, with 11% overshoot.
    (phase) => 3 * (phase < 0.5 ? step(phase) : 1 - step(phase - 0.5)),
    // A sine of 2 V peak, with 5% of third harmonic.
    (phase) => 2 * Math.sin(TURN * phase) + 0.1 * Math.sin(3 * TURN * phase),
    // A triangle from -1 to 1 V.
    (phase) => 1 - 4 * Math.abs(phase - 0.5),
    // A 12 V supply with 100 mV of ripple at 3 kHz.
    (phase) => 12 + 0.1 * Math.sin(3 * TURN * phase),
  ];
  return cycles.map((cycle) => repeating(1e-3, cycle));
}

async function signalsOf(given: GivenSignal): Promise<Signal[]> {
  switch (given.kind) {
    case "dc":
      return [steady(given.volts)];
    case "sine": {
      const sine: Cycle = (phase) => (1 + Math.sin(TURN * phase)) / 2;
      return [repeating(1 / given.frequencyHz, between(given, sine))];
    }
    case "square":
      return [repeating(1 / given.frequencyHz, between(given, clock))];
    case "glitch":
      return [glitching(given)];
    case "crank":
      return linesOf(given, crank);
    case "uart":
      return linesOf(given, uart);
    case "i2c":
      return linesOf(given, i2c);
    case "can":
      return linesOf(given, can);
    case "file":
      return played(given.path);
  }
}

type Swing = Record<"lowV" | "highV", number>;

const between =
  ({ lowV, highV }: Swing, cycle: Cycle): Cycle =>
  (phase) =>
    lowV + (highV - lowV) * cycle(phase);

/** A trapezoid from 0 to 1, whose `width` is at half its height. */
const pulse =
  (middle: number, width: number, edge: number): Cycle =>
  (phase) =>
    Math.min(1, Math.max(0, 0.5 + (width / 2 - Math.abs(phase - middle)) / edge));

const clock = pulse(0.7, 0.5, 0.002);

/** The glitch is in the middle of the clock's low half, so that it is near a trigger on either slope. */
function glitching(given: Given<"glitch">): Signal {
  const { frequencyHz, every, lowV, highV, peakV = highV, widthS = 0.01 / frequencyHz } = given;
  const width = widthS * frequencyHz;
  if (width > 0.25) {
    throw new BrokerError("INVALID_ARGUMENT", `A glitch of ${widthS} s is too wide.`, {
      remedy: "Make it at most a quarter of the period.",
    });
  }
  const [usual, glitch] = [between(given, clock), pulse(0.2, width, width / 5)];
  return {
    ...repeating(1 / frequencyHz, usual),
    rare: { every, volts: (phase) => usual(phase) + (peakV - lowV) * glitch(phase) },
  };
}

/** An edge takes this share of a slot. */
const EDGE = 0.1;

const slotted =
  (levels: number[]): Cycle =>
  (phase) => {
    const slot = Math.floor(phase * levels.length);
    const [before = 0, level = 0] = [levels.at(slot - 1), levels[slot % levels.length]];
    return before + (level - before) * Math.min(1, (phase * levels.length - slot) / EDGE);
  };

function linesOf<Bus extends Swing & { errorEvery?: number | undefined }>(
  given: Bus,
  trafficOf: (given: Bus, isFaulty: boolean) => Traffic,
): Signal[] {
  const [{ slotS, lines }, faulty] = [trafficOf(given, false), trafficOf(given, true)];
  const { errorEvery: every } = given;
  return lines.map((line, at) => ({
    ...repeating(slotS * line.length, between(given, slotted(line)), line.length / EDGE),
    rare: every ? { every, volts: between(given, slotted(faulty.lines[at] ?? line)) } : undefined,
  }));
}

/** Each channel of a waveform file, over and over. A missing sample is 0 V. */
async function played(path: string): Promise<Signal[]> {
  const { countBefore, isLogic, readWaveform, timeAt, valueAt } =
    await import("../../../../services/signals/index.js");
  const waveform = await readWaveform(path);
  const { sampleCount, sampleIntervalS, startTimeS, timesS, held } = waveform;
  const periodS = timeAt(waveform, sampleCount - 1) - startTimeS + (held ? 0 : sampleIntervalS);
  const positionAt = (phase: number): number => {
    if (!timesS) return phase * sampleCount;
    const timeS = startTimeS + phase * periodS;
    const row = Math.max(0, countBefore(waveform, timeS) - 1);
    const [fromS = timeS, toS = Infinity] = [timesS[row], timesS[row + 1]];
    return held ? row : row + (timeS - fromS) / (toS - fromS);
  };
  const steps = timesS ? Math.max(sampleCount, 100_000) : sampleCount;
  return waveform.channels.slice(0, CHANNELS).map((channel) => {
    const volts: Cycle = (phase) => {
      const position = positionAt(phase);
      const row = Math.min(sampleCount - 1, Math.floor(position));
      const [value, next] = [valueAt(channel, row), valueAt(channel, (row + 1) % sampleCount)];
      const found = isLogic(channel)
        ? value * LOGIC_HIGH_V
        : value + (next - value) * (position - row);
      return Number.isFinite(found) ? found : 0;
    };
    return repeating(periodS, volts, steps);
  });
}
