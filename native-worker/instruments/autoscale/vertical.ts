import type { ChannelSettings } from "../../../protocols/model/instruments.js";
import { tidy } from "../../../services/signals/numbers.js";
import type { Limits } from "../settings.js";
import { Steps, within } from "./steps.js";

export interface Extremes {
  min: number;
  max: number;
}

type View = Pick<ChannelSettings, "voltsPerDiv" | "offsetV">;

/** At the input, before the probe's ratio. Finer scales show mostly the scope's own noise. */
const [FINEST_V, WIDEST_V] = [0.01, 10];
/** Every make shows and converts at least this many divisions on each side of the middle. */
const HALF_SCREEN_DIVS = 3.9;
/** A signal gets no more of the screen than this, which leaves room for overshoot and glitches. */
const FILLED_DIVS = 6.5;
/** A sample of 8 bits is true to about this share of a division. */
const CODE_DIVS = 0.04;

/** Closes in on one channel's signal, from the widest scale down. */
export class VerticalFit {
  readonly channel: number;
  /** What to set for the next look. */
  view: View;
  /** What the last look showed. */
  seen: Extremes = { min: 0, max: 0 };
  isClipped = false;

  readonly #scales: Steps;
  readonly #limits: Limits;
  readonly #noiseV: number;
  /** The signal surely reaches these, even if one look falls between its bursts. */
  #reached: Extremes = { min: Infinity, max: -Infinity };
  /** A scale at which the scope refused the offset, and so clipped, is not tried again. */
  #clippedAt = 0;

  constructor(
    present: Pick<ChannelSettings, "channel"> & Partial<ChannelSettings>,
    limits: Limits,
  ) {
    const { channel, probe = 1, voltsPerDiv = 1 } = present;
    this.channel = channel;
    this.#limits = limits;
    this.#noiseV = 1.5 * FINEST_V * probe;
    this.#scales = new Steps(FINEST_V, WIDEST_V, limits.voltsPerDiv, voltsPerDiv, probe);
    this.view = this.#viewOf(Infinity, 0);
  }

  get middle(): number {
    return tidy((this.seen.min + this.seen.max) / 2, 4);
  }

  get signal(): "varying" | "steady" | "none" {
    const floorV = Math.max(this.#noiseV, 4 * CODE_DIVS * this.view.voltsPerDiv);
    if (this.seen.max - this.seen.min > floorV) return "varying";
    return Math.abs(this.middle) > floorV ? "steady" : "none";
  }

  /** Takes what a look showed with the settings that the scope `took`. Gives whether to look again. */
  adjust(seen: Extremes, took: View): boolean {
    const { voltsPerDiv, offsetV } = took;
    const doubtV = CODE_DIVS * voltsPerDiv;
    this.#reached = {
      min: Math.min(this.#reached.min, seen.min + doubtV),
      max: Math.max(this.#reached.max, seen.max - doubtV),
    };
    const { min, max } = (this.seen = {
      min: Math.min(seen.min, this.#reached.min),
      max: Math.max(seen.max, this.#reached.max),
    });
    this.isClipped =
      Math.max(seen.max - offsetV, offsetV - seen.min) > HALF_SCREEN_DIVS * voltsPerDiv;
    const wasRefused = Math.abs(offsetV - this.view.offsetV) > voltsPerDiv / 2;
    if (this.isClipped && wasRefused) this.#clippedAt = Math.max(this.#clippedAt, voltsPerDiv);

    // Where the limits keep the offset from the signal, the scale must reach out to it.
    const offByV = Math.abs(within(this.middle, this.#limits.offsetV) - this.middle);
    const fitting = (max - min + 2 * (doubtV + offByV)) / FILLED_DIVS;
    const next = this.isClipped
      ? this.#viewOf(10 * voltsPerDiv, (seen.min + seen.max) / 2)
      : this.#viewOf(Math.max(fitting, 1.1 * this.#clippedAt), this.middle);
    const hasMoved =
      next.voltsPerDiv !== this.view.voltsPerDiv ||
      Math.abs(next.offsetV - this.view.offsetV) > 0.3 * next.voltsPerDiv;
    if (hasMoved) this.view = next;
    return hasMoved;
  }

  /** A steady level is shown together with 0 V, as a close view of it would hold only noise. */
  get finalView(): View {
    if (this.signal !== "steady" || this.isClipped) return this.view;
    const both = this.#viewOf(Math.abs(this.middle) / 3, this.middle / 2);
    const isShown = Math.abs(this.middle - both.offsetV) < 3.5 * both.voltsPerDiv;
    return isShown ? both : this.view;
  }

  #viewOf(leastPerDiv: number, middleV: number): View {
    const voltsPerDiv = this.#scales.atLeast(leastPerDiv);
    const tenthV = voltsPerDiv / 10;
    const offsetV = tidy(Math.round(middleV / tenthV) * tenthV) + 0;
    return { voltsPerDiv, offsetV: within(offsetV, this.#limits.offsetV) };
  }
}
