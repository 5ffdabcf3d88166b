import { constants, createContext, runInContext } from "node:vm";

export type Global = typeof globalThis & Record<string, unknown>;

/** The script's own set of built-ins. It is a separation, and no sandbox. */
export class Realm {
  /** Not contextified: that would put a call into Node behind every use of a global variable. */
  readonly global = createContext(constants.DONT_CONTEXTIFY) as Global;
  /**
   * Holds the globals that we add. As the global object's prototype it gives way to the script's
   * own declarations, and leaves them easy to tell apart.
   */
  readonly added = Object.create(Object.getPrototypeOf(this.global) as object) as object;
  readonly #Error = this.global.Error;
  /** V8 does not pause at a throw in code that steps pass over, as they do over ours. */
  readonly #throw = runInContext("(error) => { throw error; }", this.global) as (
    error: unknown,
  ) => never;

  constructor() {
    Object.setPrototypeOf(this.global, this.added);
  }

  add(globals: Record<string, unknown>): void {
    for (const [name, value] of Object.entries(globals)) {
      Object.defineProperty(this.added, name, { value, writable: true, configurable: true });
    }
  }

  /** Throws into the script. An error of ours becomes one that `instanceof Error` knows there. */
  raise(thrown: unknown): never {
    if (!(thrown instanceof Error)) return this.#throw(thrown);
    const { message, number } = thrown as Error & { number?: number };
    return this.#throw(Object.assign(new this.#Error(message), number && { number }));
  }
}
