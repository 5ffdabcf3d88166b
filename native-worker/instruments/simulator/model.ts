// An oscilloscope, apart from the words by which any maker drives it.
import type { ChannelSettings, TimebaseSettings } from "../../../protocols/model/instruments.js";
import { tidy } from "../../../services/signals/numbers.js";
import type { Probes } from "./signals/index.js";
import { steady, type Signal } from "./signals/signal.js";
import { triggerTimeS, type Trigger } from "./trigger.js";

/** A SCPI error: its number and its text. */
export class ScpiFault extends Error {
  readonly number: number;

  constructor(number: number, text: string) {
    super(text);
    this.number = number;
  }
}

export interface Traits {
  firmware: string;
  divisions: number;
  depths: number[];
  /** How long after `single` the scope still says that it is stopped. */
  armingMs: number;
  /** The model drops commands that come closer together than this. */
  commandGapMs?: number;
  hasNoSocket?: true;
}

interface Setup extends TimebaseSettings {
  channels: ChannelSettings[];
}

/** What was set when the scope triggered, and what its probes then touched. */
export interface Acquisition extends Setup {
  signals: Signal[];
  /** Counts the scope's acquisitions from 1. */
  number: number;
  /** The trigger's time, from the moment at which every signal began a cycle. */
  triggerS: number;
  sampleIntervalS: number;
  startTimeS: number;
}

/** The time from arming to the first trigger that the scope accepts. */
const FILL_MS = 5;
/** A busy machine can stall for longer than the fill, so the fill waits this long for a first look. */
const FIRST_LOOK_MS = 100;
const MAX_ERRORS = 30;
const [EXECUTION_ERROR, COMMAND_ERROR] = [16, 32];

export class ScopeModel {
  readonly traits: Traits;
  readonly setup: Setup;
  readonly trigger: Trigger = {
    ...{ type: "edge", channel: 1, slope: "rising", levelV: 1.5, sweep: "auto" },
    ...{ upperLevelV: 2, when: "narrower", widthS: 1e-6 },
  };
  readonly errors: ScpiFault[] = [];
  readonly #signals: Signal[];
  #mode: "run" | "single" | "stop" = "run";
  #armedAtMs = 0;
  #wasSeenArmed = false;
  #record: Acquisition | undefined;
  #acquisitions = 0;
  #acquisitionsAt = { arming: 0, lastAsked: 0 };
  /** The last search for a trigger, which may take long, and the settings that it was made for. */
  #search: { key: string; triggerS: number | undefined } | undefined;
  #events = 0;

  constructor(traits: Traits, { signals, shown }: Probes) {
    this.traits = traits;
    this.#signals = signals;
    const channels = signals.map(({ meanV }, at): ChannelSettings => ({
      ...{ channel: at + 1, enabled: at < shown, coupling: "dc", probe: 1, bandwidthLimit: false },
      ...{ voltsPerDiv: 1, offsetV: Math.abs(meanV) > 4 ? Math.round(meanV) : 0 },
    }));
    this.setup = {
      channels,
      secondsPerDiv: 5e-4,
      delayS: 0,
      averages: 1,
      depth: traits.depths[0] ?? 1000,
    };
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
    if (this.trigger.channel !== number) return;
    for (const level of ["levelV", "upperLevelV"] as const)
      this.trigger[level] = tidy(this.trigger[level] * factor);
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
    const triggerS = this.#triggerS();
    if (this.#mode === "run")
      return triggerS !== undefined
        ? "triggered"
        : this.trigger.sweep === "auto"
          ? "free"
          : "waiting";
    const isFilling = sinceMs < (this.#wasSeenArmed ? FILL_MS : FIRST_LOOK_MS);
    this.#wasSeenArmed = true;
    if (triggerS === undefined || isFilling) return "waiting";
    this.#finish(triggerS);
    return "stopped";
  }

  get isSingle(): boolean {
    return this.#mode === "single";
  }

  /** The last acquisition, if there has been one. */
  get record(): Acquisition | undefined {
    const { state } = this;
    if (state === "triggered" || state === "free") this.#acquire(this.#triggerS());
    return this.#record;
  }

  get rateHz(): number {
    const { depth, secondsPerDiv } = this.record ?? this.setup;
    return depth / (this.traits.divisions * secondsPerDiv);
  }

  get acquisitionsSinceArming(): number {
    return (this.record?.number ?? this.#acquisitions) - this.#acquisitionsAt.arming;
  }

  /** Whether there has been an acquisition since this was last asked. */
  takeAcquisitionEvent(): boolean {
    const before = this.#acquisitionsAt.lastAsked;
    this.#acquisitionsAt.lastAsked = this.record?.number ?? before;
    return this.#acquisitionsAt.lastAsked > before;
  }

  clearRecord(): void {
    this.#record = undefined;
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
    this.#acquisitionsAt.arming = this.#acquisitions;
    this.#wasSeenArmed = false;
    this.#armedAtMs = performance.now() + (wasStopped ? this.traits.armingMs : 0);
  }

  force(): void {
    if (this.state !== "waiting") return;
    if (this.#mode === "run") this.#acquire(undefined);
    else if (performance.now() - this.#armedAtMs >= FILL_MS) this.#finish(undefined);
  }

  #finish(triggerS: number | undefined): void {
    this.#acquire(triggerS);
    this.#mode = "stop";
  }

  #acquire(triggerS: number | undefined): void {
    const number = ++this.#acquisitions;
    const { periodS } = this.#source;
    const { secondsPerDiv, delayS, depth } = this.setup;
    const spanS = this.traits.divisions * secondsPerDiv;
    this.#record = {
      ...structuredClone(this.setup),
      signals: this.#signals,
      number,
      // With no trigger, each acquisition catches the signal somewhere else.
      triggerS: triggerS ?? ((number * 0.381966) % 1) * periodS,
      sampleIntervalS: tidy(spanS / depth),
      startTimeS: tidy(delayS - spanS / 2),
    };
  }

  get #source(): Signal {
    return coupled(this.#signals, this.channel(this.trigger.channel));
  }

  #triggerS(): number | undefined {
    const key = JSON.stringify([this.trigger, this.channel(this.trigger.channel).coupling]);
    if (this.#search?.key !== key)
      this.#search = { key, triggerS: triggerTimeS(this.#source, this.trigger) };
    return this.#search.triggerS;
  }
}

function coupled(signals: Signal[], { channel, coupling }: ChannelSettings): Signal {
  const signal = signals[channel - 1];
  if (!signal || coupling === "gnd") return steady(0);
  if (coupling === "dc") return signal;
  const { volts, meanV, rare } = signal;
  return {
    ...signal,
    volts: (phase) => volts(phase) - meanV,
    rare: rare && { ...rare, volts: (phase) => rare.volts(phase) - meanV },
  };
}

/** The voltage on a channel, at a time from the trigger. */
export function voltsAt(record: Acquisition, channel: ChannelSettings): (timeS: number) => number {
  const { periodS, volts, rare } = coupled(record.signals, channel);
  const atTrigger = rare && record.number % rare.every === 0 ? rare.volts : volts;
  const triggerPhase = (record.triggerS / periodS) % 1;
  return (timeS) => {
    const cycles = triggerPhase + timeS / periodS;
    const cycle = Math.floor(cycles);
    return (cycle === 0 ? atTrigger : volts)(cycles - cycle);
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
