import { deferred, within } from "../../protocols/runtime/async.js";
import { BrokerError } from "../../protocols/errors.js";
import type { Logger } from "../../protocols/runtime/logger.js";

interface Closable {
  close(): void | Promise<void>;
}

const CLOSE_TIMEOUT_MS = 12_000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** What a long-running command has started, and the wish that it end. */
export class Lifetime {
  readonly #parts: Closable[] = [];
  readonly #ended = deferred<BrokerError | undefined>();

  /** Runs what `start` starts until a signal or `end`, then closes it all, the last first. */
  static async run(logger: Logger, start: (life: Lifetime) => Promise<void>): Promise<void> {
    const life = new Lifetime();
    // Once each: a second Ctrl-C ends the process at once.
    for (const signal of SIGNALS) process.once(signal, () => life.end());
    start(life).catch((thrown: unknown) => life.end(BrokerError.from(thrown)));
    const failure = await life.#ended.promise;
    await life.#close(logger);
    if (failure) throw failure;
    logger.info({}, "stopped");
  }

  keep<Part extends Closable>(part: Part): Part {
    this.#parts.push(part);
    return part;
  }

  end(failure?: BrokerError): void {
    this.#ended.resolve(failure);
  }

  async #close(logger: Logger): Promise<void> {
    const late = (): Error => new Error("it took too long");
    for (let part = this.#parts.pop(); part; part = this.#parts.pop()) {
      try {
        await within(CLOSE_TIMEOUT_MS, Promise.resolve(part.close()), late);
      } catch (err) {
        logger.warn({ err }, "a part did not close cleanly");
      }
    }
  }
}
