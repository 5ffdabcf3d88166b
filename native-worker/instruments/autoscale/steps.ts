import { tidy } from "../../../services/signals/numbers.js";

export type Range = { min?: number | undefined; max?: number | undefined } | undefined;

export const within = (value: number, range: Range): number =>
  Math.min(range?.max ?? Infinity, Math.max(range?.min ?? -Infinity, value));

/** The positions of a knob that goes 1, 2, 5, 10, as far as the bench's limits allow them. */
export class Steps {
  readonly #values: number[] = [];

  /** Where the limits allow no position, the knob stays at `present`. */
  constructor(least: number, most: number, allowed: Range, present: number, factor = 1) {
    for (let decade = -12; decade <= 3; decade++) {
      const values = [1, 2, 5].map((step) => tidy(step * 10 ** decade * factor));
      this.#values.push(...values.filter((value) => within(value, allowed) === value));
    }
    const [lowest, highest] = [this.atLeast(least * factor), this.atLeast(most * factor)];
    const usable = this.#values.filter((value) => value >= lowest && value <= highest);
    this.#values.splice(0, Infinity, ...(usable.length > 0 ? usable : [present]));
  }

  /** The first position that is not below `value`, or else the last. */
  atLeast(value: number): number {
    return this.#values.find((step) => step >= value * (1 - 1e-6)) ?? this.#values.at(-1) ?? NaN;
  }
}
