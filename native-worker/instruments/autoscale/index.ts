// Finds a scope's settings from what it captures, and never by the maker's own autoscale, so that
// every make ends up the same and the bench's limits hold.
import { hasCode } from "../../../protocols/errors.js";
import type { Settings, SettingsChange } from "../../../protocols/model/instruments.js";
import type { Result } from "../../../protocols/operations/index.js";
import { capture, type Capture } from "../capture.js";
import { change, noteAsFound, putBack } from "../change.js";
import type { DeviceCall } from "../device-call.js";
import type { Instrument } from "../instrument.js";
import type { Limits } from "../settings.js";
import { Steps, within } from "./steps.js";
import { VerticalFit, type Extremes } from "./vertical.js";

type Scaled = Omit<Result<"device_autoscale">, "instrument" | "simulated">;

/** Two timebases far apart, since a signal in step with the sampling of one looks flat there. */
const USUAL_LOOKS_S = [2e-5, 1e-2];
/** This one takes seconds, so it is tried only if the others have shown nothing that varies. */
const SLOW_LOOK_S = 0.2;
/** From fast to slow, so that a signal's edges are seen before they could be aliased. */
const EDGE_LOOKS_S = [1e-7, 2e-6, 5e-5, 1e-3, 2e-2, 0.5];
const MAX_ROUNDS = 8;
const ENOUGH_EDGES = 7;
/** The least that the screen shows of a regular signal's cycles, and of traffic's pairs of edges. */
const [CYCLES_SHOWN, PAIRS_SHOWN] = [3, 40];
const DIVISIONS = 10;
const FORCE_WAIT_MS = 10_000;
/** A deeper record only makes each look slower. */
const [LOOKING_DEPTH, DEEP] = [10_000, 250_000];

export async function autoscale(
  instrument: Instrument,
  wanted: number[] | undefined,
  call: DeviceCall,
): Promise<Scaled> {
  const asFound = await noteAsFound(instrument, wanted ?? [], call.signal);
  let scaled: Scaled | undefined;
  try {
    return (scaled = await new Autoscale(instrument, asFound.settings, wanted, call).run());
  } finally {
    if (!scaled?.found) await putBack(instrument, asFound);
  }
}

class Autoscale {
  readonly #instrument: Instrument;
  readonly #before: Settings;
  readonly #call: DeviceCall;
  readonly #fits: VerticalFit[];
  readonly #timebases: Steps;
  #settings: Settings;
  #looks = 0;

  constructor(
    instrument: Instrument,
    before: Settings,
    wanted: number[] | undefined,
    call: DeviceCall,
  ) {
    const { limits } = instrument.config;
    this.#instrument = instrument;
    this.#settings = this.#before = before;
    this.#call = call;
    this.#fits = before.channels
      .filter(({ channel }) => wanted?.includes(channel) ?? true)
      .map((present) => new VerticalFit(present, limits));
    this.#timebases = new Steps(5e-9, 1, limits.secondsPerDiv, before.secondsPerDiv ?? 1e-3);
  }

  async run(): Promise<Scaled> {
    const varying = (): VerticalFit | undefined =>
      this.#fits.find(({ signal }) => signal === "varying");
    await this.#prepare();
    await this.#fitVolts(USUAL_LOOKS_S);
    if (!varying()) await this.#fitVolts([SLOW_LOOK_S]);
    const source = varying();
    const secondsPerDiv = this.#timebases.atLeast(source ? await this.#fitTime(source) : 1e-3);
    // A slow signal may not have shown its whole swing so far.
    if (source) await this.#fitVolts([secondsPerDiv]);

    const found = this.#fits.some(({ signal }) => signal !== "none");
    if (found) await this.#finish(secondsPerDiv, source);
    const notes = this.#notes(found, source);
    return {
      found,
      channels: this.#fits.map(({ channel, signal, seen }) => ({ channel, signal, ...seen })),
      settings: found ? this.#settings : this.#before,
      ...(notes.length > 0 && { notes }),
    };
  }

  async #prepare(): Promise<void> {
    const { coupling: allowed, delayS, depth } = this.#instrument.config.limits;
    const coupling = (allowed?.includes("dc") ?? true) ? "dc" : undefined;
    await this.#set({
      channels: this.#fits.map(({ channel }) => ({ channel, enabled: true, coupling })),
      delayS: within(0, delayS),
      // Averaging would flatten a signal that nothing triggers on.
      averages: (this.#before.averages ?? 1) > 1 ? 1 : undefined,
    });
    if ((this.#before.depth ?? 0) <= DEEP) return;
    // Some models have no such depth, or let none be set. They are looked at as they are.
    await this.#set({ depth: within(LOOKING_DEPTH, depth) }).catch((thrown: unknown) => {
      if (!hasCode(thrown, "INSTRUMENT_ERROR", "UNSUPPORTED", "FORBIDDEN")) throw thrown;
    });
  }

  async #fitVolts(looksS: number[]): Promise<void> {
    const { analyst, signal } = this.#call;
    for (let round = 0, hasMoved = true; hasMoved && round < MAX_ROUNDS; round++) {
      const seen = this.#fits.map((): Extremes => ({ min: Infinity, max: -Infinity }));
      for (const secondsPerDiv of looksS) {
        const look = await this.#look(secondsPerDiv, this.#fits);
        const measured = await analyst.run("amplitudes", look, undefined, signal);
        seen.forEach((extremes, at) => {
          extremes.min = Math.min(extremes.min, measured[at]?.min ?? 0);
          extremes.max = Math.max(extremes.max, measured[at]?.max ?? 0);
        });
      }
      const moves = this.#fits.map((fit, at) => {
        const took = this.#settings.channels.find(({ channel }) => channel === fit.channel);
        const { voltsPerDiv = fit.view.voltsPerDiv, offsetV = fit.view.offsetV } = took ?? {};
        return fit.adjust(seen[at] as Extremes, { voltsPerDiv, offsetV });
      });
      hasMoved = moves.includes(true);
    }
  }

  /** Gives the least time for a division that shows enough of the signal. */
  async #fitTime(source: VerticalFit): Promise<number> {
    const { analyst, signal } = this.#call;
    const { min, max } = source.seen;
    const query = { level: source.middle, hysteresis: (max - min) / 3, cursor: 0, limit: 200 };
    for (const secondsPerDiv of new Set(EDGE_LOOKS_S.map((s) => this.#timebases.atLeast(s)))) {
      const look = await this.#look(secondsPerDiv, [source]);
      const timesS = (await analyst.run("edges", look, query, signal)).edges.map((e) => e.timeS);
      if (timesS.length < ENOUGH_EDGES) continue;
      const pairsS = timesS.slice(2).map((timeS, at) => timeS - (timesS[at] as number));
      const usualS = pairsS.toSorted((a, b) => a - b)[pairsS.length >> 1] as number;
      const regular = pairsS.filter((pairS) => Math.abs(pairS / usualS - 1) < 0.1);
      const shown = regular.length > 0.9 * pairsS.length ? CYCLES_SHOWN : PAIRS_SHOWN;
      return (shown * usualS) / DIVISIONS;
    }
    return Math.max(...EDGE_LOOKS_S);
  }

  async #look(secondsPerDiv: number, fits: VerticalFit[]): Promise<Capture> {
    const call = { ...this.#call, progress: () => undefined };
    this.#call.progress({ done: this.#looks++, message: "Looking for the signal" });
    await this.#set({
      channels: fits.map(({ channel, view }) => ({ channel, ...view })),
      secondsPerDiv: this.#timebases.atLeast(secondsPerDiv),
    });
    const channels = fits.map(({ channel }) => channel);
    const spanMs = 1000 * DIVISIONS * (this.#settings.secondsPerDiv ?? secondsPerDiv);
    const request = { channels, mode: "force", timeoutMs: FORCE_WAIT_MS + 4 * spanMs } as const;
    return capture(this.#instrument, request, call);
  }

  async #finish(secondsPerDiv: number, source: VerticalFit | undefined): Promise<void> {
    const { depth } = this.#before;
    const levelV = source && within(source.middle, this.#instrument.config.limits.levelV);
    await this.#set({
      channels: this.#fits.map(({ channel, signal, finalView }) => ({
        ...{ channel, enabled: signal !== "none" },
        ...(signal === "none" ? undefined : finalView),
      })),
      secondsPerDiv,
      trigger: {
        ...(source && { type: "edge", channel: source.channel, slope: "rising", levelV }),
        sweep: "auto",
      },
    });
    // The depth is the user's own, so it goes back even if the limits would not allow it.
    if (depth !== this.#settings.depth && (depth ?? 0) > DEEP) await this.#set({ depth }, {});
    const instrument = this.#instrument;
    await instrument.checkedTurn(this.#call.signal, (scope) => instrument.unread.act(scope, "run"));
  }

  #notes(found: boolean, source: VerticalFit | undefined): string[] {
    const { levelV = NaN } = this.#settings.trigger;
    const clipped = this.#fits.filter(({ isClipped }) => isClipped);
    return [
      !found && "There is no signal: every channel is at 0 V. The settings are as they were.",
      found && !source && 'No signal varies, so nothing can trigger. Capture with mode "force".',
      source &&
        !(levelV > source.seen.min && levelV < source.seen.max) &&
        "The bench's limits allow no trigger level that the signal crosses.",
      ...clipped.map(({ channel }) => `CH${channel} is clipped at the widest scale allowed.`),
    ].filter((note) => typeof note === "string");
  }

  async #set(wanted: SettingsChange, limits?: Limits): Promise<void> {
    this.#settings = (await change(this.#instrument, wanted, this.#call.signal, limits)).settings;
  }
}
