import { deferred, within } from "../../protocols/runtime/async.js";
import { BrokerError } from "../../protocols/errors.js";
import type { Logger } from "../../protocols/runtime/logger.js";

interface Closable {
  close(): void | Promise<void>;
}

const CLOSE_TIMEOUT_MS = 12_000;
export const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** What a long-running command has started, and must close when it ends. */
export class Lifetime {
  readonly #kept: Closable[] = [];
  readonly #ended = deferred<BrokerError | undefined>();

  /** Runs what `start` starts until a signal or `end`, then closes it all, the last first. */
  static async run(logger: Logger, start: (life: Lifetime) => Promise<void>): Promise<void> {
    const life = new Lifetime();
    // Each signal is handled once, so that a second Ctrl-C ends the process at once.
    for (const signal of SIGNALS) process.once(signal, () => life.end());
    start(life).catch((thrown: unknown) => life.end(BrokerError.from(thrown)));
    const failure = await life.#ended.promise;
    await life.#close(logger);
    if (failure) throw failure;
    logger.info({}, "stopped");
  }

  keep<T extends Closable>(resource: T): T {
    this.#kept.push(resource);
    return resource;
  }

  end(failure?: BrokerError): void {
    this.#ended.resolve(failure);
  }

  async #close(logger: Logger): Promise<void> {
    const late = (): Error => new Error("it took too long");
    for (let resource = this.#kept.pop(); resource; resource = this.#kept.pop()) {
      try {
        await within(CLOSE_TIMEOUT_MS, Promise.resolve(resource.close()), late);
      } catch (err) {
        logger.warn({ err }, "a service did not close cleanly");
      }
    }
  }
}
