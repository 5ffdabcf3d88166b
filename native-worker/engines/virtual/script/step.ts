import type { Site } from "../counting.js";
import type { Program, Stride } from "../messages.js";

/** A step that is under way. It tells calls apart by when they began: a deeper one began later. */
export class Step {
  readonly #program: Program;
  readonly #stride: Stride;
  readonly #through: ReadonlySet<number>;
  readonly #owner: number | undefined;
  /** The step's own call has ended. */
  #hasLeft: boolean;

  constructor(program: Program, stride: Stride) {
    const from = program.sites[stride.site ?? -1];
    this.#program = program;
    this.#stride = stride;
    this.#through = new Set(stride.through);
    this.#owner = from?.owner;
    this.#hasLeft = from?.kind === "return";
  }

  /** A site of a later call than this cannot end the step. */
  get deepestCall(): number {
    return this.#hasLeft || this.#stride.mode === "into" ? Infinity : this.#stride.call;
  }

  idle(): void {
    if (!this.#isAsync) this.#hasLeft = true;
  }

  arrivesAt(index: number, call: number): boolean {
    const { mode, call: own, hasCaller, isFromGap } = this.#stride;
    const { kind, owner } = this.#program.sites[index] as Site;
    if (isFromGap) return !this.#through.has(index);
    if (call === own) {
      this.#hasLeft = kind === "return";
      const isPassed = this.#through.has(index) || (kind === "resume" && mode === "over");
      return mode !== "out" && !isPassed;
    }
    if (mode === "into") return true;
    // While an async function waits, other calls run, earlier ones among them.
    if (!this.#hasLeft) return call < own && !this.#isAsync;
    // To step out of a callback is to pass the rest of its calls too.
    return !(mode === "out" && hasCaller && call > own && owner === this.#owner);
  }

  get #isAsync(): boolean {
    return this.#program.functions[this.#owner ?? 0]?.isAsync ?? false;
  }
}
