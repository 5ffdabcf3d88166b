import { BrokerError } from "../../../protocols/errors.js";
import { formatBytes, limits } from "../../../protocols/limits.js";
import { frameError } from "../../../protocols/model/buses.js";
import { isError, type Emit, type Flaw } from "./decoder.js";

const FLAWS: Flaw[] = [undefined, "incomplete", ...frameError.options];
const PAGE = 2 ** 13;

type Numbers = Float64Array | Float32Array | Uint32Array | Uint8Array;

/** A list of numbers that grows a page at a time, and so is never copied. */
class Column {
  readonly #pages: Numbers[] = [];
  readonly #kind: new (length: number) => Numbers;
  length = 0;

  constructor(kind: new (length: number) => Numbers) {
    this.#kind = kind;
  }

  push(value: number): void {
    if (this.length % PAGE === 0) this.#pages.push(new this.#kind(PAGE));
    (this.#pages[this.#pages.length - 1] as Numbers)[this.length++ % PAGE] = value;
  }

  at(index: number): number {
    return (this.#pages[(index / PAGE) | 0] as Numbers)[index % PAGE] as number;
  }
}

/** Decoded frames in order of time, packed, since as objects they would take four times the memory. */
export class FrameList {
  readonly #startsS = new Column(Float64Array);
  readonly #lengthsS = new Column(Float32Array);
  readonly #flaws = new Column(Uint8Array);
  /** Where each frame's words end. */
  readonly #ends = new Column(Uint32Array);
  readonly #words = new Column(Uint32Array);
  errorCount = 0;

  get length(): number {
    return this.#flaws.length;
  }

  get byteLength(): number {
    return 17 * this.length + 4 * this.#words.length;
  }

  readonly add: Emit = (startS, endS, flaw, words) => {
    this.#startsS.push(startS);
    this.#lengthsS.push(endS - startS);
    this.#flaws.push(FLAWS.indexOf(flaw));
    if (isError(flaw)) this.errorCount++;
    for (const word of words) this.#words.push(word);
    this.#ends.push(this.#words.length);
    if (this.byteLength <= limits.decodedBytes) return;
    const message = `The frames take more than ${formatBytes(limits.decodedBytes)}.`;
    throw new BrokerError("TOO_LARGE", message, { remedy: "Save a shorter record." });
  };

  startS(index: number): number {
    return this.#startsS.at(index);
  }

  endS(index: number): number {
    return this.startS(index) + this.#lengthsS.at(index);
  }

  flaw(index: number): Flaw {
    return FLAWS[this.#flaws.at(index)];
  }

  firstWord(index: number): number {
    return this.#words.at(this.#begin(index));
  }

  wordCount(index: number): number {
    return this.#ends.at(index) - this.#begin(index);
  }

  words(index: number): number[] {
    const words: number[] = [];
    for (let at = this.#begin(index); at < this.#ends.at(index); at++)
      words.push(this.#words.at(at));
    return words;
  }

  #begin(index: number): number {
    return index === 0 ? 0 : this.#ends.at(index - 1);
  }
}
