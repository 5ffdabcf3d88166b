import { createHash } from "node:crypto";

/** A stream of choices that follows from a seed and a name alone. */
export class Random {
  readonly #key: string;
  #drawn = 0;

  constructor(seed: number, name: string) {
    this.#key = `${seed} ${name}`;
  }

  between(low: number, high: number) {
    const unit =
      createHash("sha256").update(`${this.#key} ${this.#drawn++}`).digest().readUInt32BE() /
      2 ** 32;
    return low + unit * (high - low);
  }

  chance(odds: number) {
    return this.between(0, 1) < odds;
  }

  pick<T>(choices: readonly T[]) {
    return choices[Math.floor(this.between(0, choices.length))];
  }
}
