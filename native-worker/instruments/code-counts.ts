import { bytesPerCode, type Coding } from "../../services/signals/index.js";

const STEPS = 256;

/** How many of a channel's codes lie in each 256th of the converter's range. */
export class CodeCounts {
  readonly #coding: Coding;
  readonly #width: number;
  /** What to flip in a code's high byte to put the lowest code first. */
  readonly #signBit: number;
  readonly #counts = new Uint32Array(STEPS);
  #bytes = 0;

  constructor(coding: Coding) {
    this.#coding = coding;
    this.#width = bytesPerCode(coding);
    this.#signBit = coding.encoding.startsWith("i") ? 0x80 : 0;
  }

  add(chunk: Buffer): void {
    const [counts, width, signBit] = [this.#counts, this.#width, this.#signBit];
    for (let at = (width - 1 + this.#bytes) % width; at < chunk.length; at += width)
      (counts[(chunk[at] as number) ^ signBit] as number)++;
    if (this.#coding.holeCode === 0) counts[0] = 0;
    this.#bytes += chunk.length;
  }

  get samples(): number {
    return Math.floor(this.#bytes / this.#width);
  }

  /** The codes at either end of the converter's range. */
  get clipped(): number {
    return [0, 1, STEPS - 1].reduce((sum, step) => sum + (this.#counts[step] as number), 0);
  }

  /** The volts of one step, which is as exact as `rangeV` can be. */
  get stepV(): number {
    return Math.abs(this.#coding.perCode) * STEPS ** (this.#width - 1);
  }

  /** The lowest and highest volts, leaving out the share `trim` of the samples at each end. */
  rangeV(trim = 0): [number, number] {
    const skipped = trim * this.#counts.reduce((sum, count) => sum + count);
    const firstStep = (counts: Uint32Array): number => {
      let seen = 0;
      return counts.findIndex((count) => (seen += count) > skipped);
    };
    const { zeroCode, perCode, offset } = this.#coding;
    const ends = [firstStep(this.#counts), STEPS - 1 - firstStep(this.#counts.toReversed())].map(
      (step) => ((step - this.#signBit) * STEPS ** (this.#width - 1) - zeroCode) * perCode + offset,
    );
    return [Math.min(...ends), Math.max(...ends)];
  }
}
