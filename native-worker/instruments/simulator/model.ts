// An oscilloscope, apart from the words by which any maker drives it.
import type {
  ChannelSettings,
  TimebaseSettings,
  TriggerSettings,
} from "../../../protocols/model/instruments.js";
import { tidy } from "../../../services/signals/numbers.js";
import { PERIOD_S, signals, triggerPhase, type Signal } from "./signals.js";

/** A SCPI error: its number and its text. */
export class ScpiFault extends Error {
  readonly number: number;

  constructor(number: number, text: string) {
    super(text);
    this.number = number;
  }
}

export interface Traits {
  divisions: number;
  depths: number[];
  /** How long after `single` the scope still says that it is stopped. */
  armingMs: number;
}

interface Setup extends TimebaseSettings {
  channels: ChannelSettings[];
}

/** What was set when the scope triggered, and where in its cycle the signal then was. */
export interface Acquisition extends Setup {
  phase: number;
  sampleIntervalS: number;
  startTimeS: number;
}

/** The time from arming to the first trigger that the scope accepts. */
const FILL_MS = 50;
const MAX_ERRORS = 30;
const [EXECUTION_ERROR, COMMAND_ERROR] = [16, 32];

export class ScopeModel {
  readonly traits: Traits;
  readonly setup: Setup;
  readonly trigger: TriggerSettings = { channel: 1, slope: "rising", levelV: 1.5, sweep: "auto" };
  readonly errors: ScpiFault[] = [];
  #mode: "run" | "single" | "stop" = "run";
  #armedAtMs = 0;
  #record: Acquisition | undefined;
  #untriggered = 0;
  #events = 0;

  constructor(traits: Traits) {
    this.traits = traits;
    const channels = signals.map((_, at): ChannelSettings => ({
      ...{ channel: at + 1, enabled: at < 2, coupling: "dc", probe: 1 },
      ...{ voltsPerDiv: 1, offsetV: at === 3 ? 12 : 0 },
    }));
    this.setup = { channels, secondsPerDiv: 5e-4, delayS: 0, depth: traits.depths[0] ?? 1000 };
  }

  report(fault: ScpiFault): void {
    if (this.errors.length < MAX_ERRORS) this.errors.push(fault);
    this.#events |= fault.number > -200 ? COMMAND_ERROR : EXECUTION_ERROR;
  }

  /** IEEE 488.2's event register, which reading clears. */
  takeEvents(): number {
    const events = this.#events;
    this.#events = 0;
    return events;
  }

  clearStatus(): void {
    this.errors.length = 0;
    this.#events = 0;
  }

  channel(number: number): ChannelSettings {
    const found = this.setup.channels[number - 1];
    if (!found) throw new ScpiFault(-114, "Header suffix out of range");
    return found;
  }

  setProbe(number: number, ratio: number): void {
    const channel = this.channel(number);
    const probe = snap(ratio, 0.01, 1000);
    const factor = probe / channel.probe;
    Object.assign(channel, {
      probe,
      voltsPerDiv: tidy(channel.voltsPerDiv * factor),
      offsetV: tidy(channel.offsetV * factor),
    });
    if (this.trigger.channel === number) this.trigger.levelV = tidy(this.trigger.levelV * factor);
  }

  setScale(number: number, voltsPerDiv: number): void {
    const channel = this.channel(number);
    channel.voltsPerDiv = tidy(snap(voltsPerDiv / channel.probe, 1e-3, 10) * channel.probe);
  }

  setOffset(number: number, offsetV: number): void {
    const channel = this.channel(number);
    channel.offsetV = clamp(offsetV, -100 * channel.probe, 100 * channel.probe);
  }

  setTimebase(secondsPerDiv: number): void {
    this.setup.secondsPerDiv = snap(secondsPerDiv, 5e-9, 50);
  }

  setDepth(samples: number): void {
    this.setup.depth = nearest(samples, this.traits.depths);
  }

  /** The state catches up with the clock only when it is read. */
  get state(): "stopped" | "waiting" | "triggered" | "free" {
    const sinceMs = performance.now() - this.#armedAtMs;
    if (this.#mode === "stop" || (this.#mode === "single" && sinceMs < 0)) return "stopped";
    const phase = this.#phase();
    if (this.#mode === "run")
      return phase !== undefined ? "triggered" : this.trigger.sweep === "auto" ? "free" : "waiting";
    if (phase === undefined || sinceMs < FILL_MS) return "waiting";
    this.#finish(phase);
    return "stopped";
  }

  get isSingle(): boolean {
    return this.#mode === "single";
  }

  /** The last acquisition, if there has been one. */
  get record(): Acquisition | undefined {
    const { state } = this;
    if (state === "triggered" || state === "free") this.#acquire(this.#phase());
    return this.#record;
  }

  run(): void {
    this.#mode = "run";
  }

  stop(): void {
    this.#record = this.record;
    this.#mode = "stop";
  }

  single(): void {
    const wasStopped = this.state === "stopped";
    this.#mode = "single";
    this.#armedAtMs = performance.now() + (wasStopped ? this.traits.armingMs : 0);
  }

  force(): void {
    if (this.state !== "waiting") return;
    if (this.#mode === "run") this.#acquire(undefined);
    else if (performance.now() - this.#armedAtMs >= FILL_MS) this.#finish(undefined);
  }

  #finish(phase: number | undefined): void {
    this.#acquire(phase);
    this.#mode = "stop";
  }

  #acquire(phase: number | undefined): void {
    const { secondsPerDiv, delayS, depth } = this.setup;
    const spanS = this.traits.divisions * secondsPerDiv;
    this.#record = {
      ...structuredClone(this.setup),
      // With no trigger, each acquisition catches the signal somewhere else.
      phase: phase ?? (++this.#untriggered * 0.381966) % 1,
      sampleIntervalS: tidy(spanS / depth),
      startTimeS: tidy(delayS - spanS / 2),
    };
  }

  #phase(): number | undefined {
    const { channel, levelV, slope } = this.trigger;
    return triggerPhase(coupled(this.channel(channel)), levelV, slope === "rising");
  }
}

function coupled({ channel, coupling }: ChannelSettings): Signal["volts"] {
  const signal = signals[channel - 1];
  if (!signal || coupling === "gnd") return () => 0;
  return coupling === "ac" ? (phase) => signal.volts(phase) - signal.meanV : signal.volts;
}

/** The voltage on a channel, at a time from the trigger. */
export function voltsAt(record: Acquisition, channel: ChannelSettings): (timeS: number) => number {
  const volts = coupled(channel);
  return (timeS) => {
    const cycles = record.phase + timeS / PERIOD_S;
    return volts(cycles - Math.floor(cycles));
  };
}

export const clamp = (value: number, least: number, most: number): number =>
  Math.min(most, Math.max(least, value));

const nearest = (value: number, steps: number[]): number =>
  steps.reduce((best, step) =>
    Math.abs(Math.log(step / value)) < Math.abs(Math.log(best / value)) ? step : best,
  );

/** Rounds to the nearest of 1, 2, 5, 10 and so on, as a knob does. */
function snap(wanted: number, least: number, most: number): number {
  const value = clamp(wanted, least, most);
  const decade = 10 ** Math.floor(Math.log10(value));
  return tidy(
    nearest(
      value,
      [1, 2, 5, 10].map((step) => step * decade),
    ),
  );
}
