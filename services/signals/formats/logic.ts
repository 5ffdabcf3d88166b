import { BitsBuilder } from "../bits.js";
import { NO_UNIT, type LogicChannel } from "../waveform.js";

/** Builds a logic channel from its changes, which come in order. It is unknown until the first. */
export class LogicBuilder {
  readonly #bits = new BitsBuilder();
  readonly #unknown = new BitsBuilder();
  #wasKnown = false;

  constructor() {
    this.#unknown.set(0, 1);
  }

  get byteLength(): number {
    return this.#bits.byteLength + this.#unknown.byteLength;
  }

  /** Any value but 0 and 1 is unknown. */
  set(position: number, value: number): void {
    const isKnown = value === 0 || value === 1;
    this.#unknown.set(position, isKnown ? 0 : 1);
    if (!isKnown) return;
    // The first known level reaches back to the start, so that it makes no edge.
    this.#bits.set(this.#wasKnown ? position : 0, value);
    this.#wasKnown = true;
  }

  finish(name: string, length: number): LogicChannel {
    const unknown = this.#unknown.finish(length);
    const channel: LogicChannel = { name, unit: NO_UNIT, bits: this.#bits.finish(length) };
    return unknown.find(1, 0) < length ? { ...channel, unknown } : channel;
  }
}
