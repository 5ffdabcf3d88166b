import { SerialQueue } from "../../protocols/runtime/async.js";
import { BrokerError, cancelled, hasCode } from "../../protocols/errors.js";
import { clip } from "../../protocols/text/phrases.js";
import { identify, type ConnectedInstrument } from "./identify.js";
import { ScpiClient, type Tap } from "./scpi/client.js";
import type { InstrumentConfig } from "./settings.js";
import { UnreadRecord } from "./unread-record.js";

/** The longest that one turn on the connection may take, however steadily bytes trickle in. */
const TURN_LIMIT_MS = 580_000;

/**
 * One oscilloscope. Calls take turns on its connection, which is open only while some call is
 * under way: most scopes serve one socket at a time, and other programs may want it.
 */
export class Instrument {
  readonly name: string;
  readonly config: InstrumentConfig;
  readonly unread = new UnreadRecord();
  /** While set, only calls that leave the acquisition alone are let through. */
  isCapturing = false;
  /** This is known once the instrument has answered *IDN?. */
  isSimulated = false;
  readonly address: string;
  readonly #turns = new SerialQueue();
  #scope: ConnectedInstrument | undefined;
  #tap: Tap | undefined;
  #calls = 0;
  /** A turn failed, and what is in the error queue has been reported as that failure. */
  #hasOwnErrors = false;

  constructor(name: string, config: InstrumentConfig, address: string) {
    this.name = name;
    this.config = config;
    this.address = address;
  }

  /** Keeps the connection open between the turns of `call`. */
  async during<T>(call: () => Promise<T>): Promise<T> {
    this.#calls++;
    try {
      return await call();
    } finally {
      if (--this.#calls === 0) this.#disconnect();
    }
  }

  /** Shows `tap` all that is said during `call`, from the opening of a fresh connection. */
  async tapped<T>(tap: Tap, call: () => Promise<T>): Promise<T> {
    const use = (next: Tap | undefined): Promise<void> =>
      this.#turns.run(() => {
        this.#disconnect();
        this.#tap = next;
      });
    await use(tap);
    return call().finally(() => use(undefined));
  }

  turn<T>(signal: AbortSignal, work: (scope: ConnectedInstrument) => Promise<T>): Promise<T> {
    return this.during(() => this.#turns.run(() => this.#run(signal, work)));
  }

  /** A turn that fails if the instrument's error queue holds anything before it or after it. */
  checkedTurn<T>(
    signal: AbortSignal,
    work: (scope: ConnectedInstrument) => Promise<T>,
  ): Promise<T> {
    return this.turn(signal, async (scope) => {
      const earlier = await scope.driver.errors(scope.scpi);
      const areOurs = this.#hasOwnErrors;
      this.#hasOwnErrors = false;
      if (!areOurs && earlier.length > 0) {
        const remedy = "They are now cleared. Repeat the call.";
        throw new QueuedErrors("held errors from before this call", earlier, remedy);
      }
      const result = await work(scope);
      const errors = await scope.driver.errors(scope.scpi);
      if (errors.length === 0) return result;
      const remedy = "Some settings may have changed; see device_status.";
      throw new QueuedErrors("reported an error", errors, remedy);
    });
  }

  async #run<T>(signal: AbortSignal, work: (scope: ConnectedInstrument) => Promise<T>): Promise<T> {
    if (signal.aborted) throw cancelled();
    const scpi =
      this.#scope?.scpi ?? new ScpiClient(this.address, this.config.replyTimeoutMs, this.#tap);
    const cancel = (): void => scpi.abort(cancelled());
    const limit = setTimeout(() => scpi.abort(tooSlow()), TURN_LIMIT_MS);
    signal.addEventListener("abort", cancel);
    try {
      this.#scope ??= await identify(scpi, this.config.dialect);
      this.isSimulated = this.#scope.isSimulated;
      return await work(this.#scope);
    } catch (thrown) {
      this.#hasOwnErrors ||= !(thrown instanceof QueuedErrors || isRefusal(thrown));
      scpi.close();
      this.#scope = undefined;
      throw thrown;
    } finally {
      clearTimeout(limit);
      signal.removeEventListener("abort", cancel);
      if (signal.aborted) this.#disconnect();
    }
  }

  #disconnect(): void {
    this.#scope?.scpi.close();
    this.#scope = undefined;
  }
}

class QueuedErrors extends BrokerError {
  constructor(what: string, errors: string[], remedy: string) {
    super("INSTRUMENT_ERROR", `The instrument ${what}: ${clip(errors.join("; "), 500)}.`, {
      remedy,
    });
  }
}

const isRefusal = (thrown: unknown): boolean =>
  hasCode(thrown, "FORBIDDEN", "INVALID_ARGUMENT", "UNSUPPORTED");

const tooSlow = (): BrokerError =>
  new BrokerError("TIMEOUT", `The instrument took more than ${TURN_LIMIT_MS / 1000} s.`, {
    remedy: "Capture fewer channels, or a smaller depth.",
  });
