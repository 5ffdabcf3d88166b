import { BrokerError, hasCode } from "../../../protocols/errors.js";
import type { Author, EventBody } from "../../../protocols/events/envelope.js";
import type { Logger } from "../../../protocols/runtime/logger.js";
import { clip } from "../../../protocols/text/phrases.js";
import type { Benches } from "../benches/benches.js";
import type { Journal } from "../store/journal.js";
import { CommandFailure } from "../store/outcomes.js";

export interface Attempt {
  operation: string;
  author: Author;
  bench?: string | undefined;
  sessionId?: string | undefined;
}

/** Logs each refused call before its caller is told, in the nearest log that this broker writes. */
export class Refusals {
  readonly #benches: Benches;
  readonly #system: Journal<null, EventBody>;
  readonly #logger: Logger;

  constructor(benches: Benches, system: Journal<null, EventBody>, logger: Logger) {
    this.#benches = benches;
    this.#system = system;
    this.#logger = logger;
  }

  /** Throws if the log cannot be written, which the caller is then told instead. */
  async log(attempt: Attempt, thrown: unknown): Promise<void> {
    if (thrown instanceof CommandFailure || hasCode(thrown, "CANCELLED")) return;
    const error = BrokerError.from(thrown);
    const { operation } = attempt;
    if (hasCode(error, "INTERNAL", "STORE_UNAVAILABLE")) {
      this.#logger.error({ err: error.cause ?? error, operation }, "A call failed");
    }
    if (error.code === "STORE_UNAVAILABLE") return;
    await this.#append(attempt, error);
  }

  async #append({ operation, author, bench, sessionId }: Attempt, why: BrokerError): Promise<void> {
    const error = { ...why.toWire(), message: clip(why.message, 2000) };
    const event = { type: "call.refused", data: { operation, error, bench, sessionId } } as const;
    const owned = this.#benches.ours(bench ?? "");
    const session = owned?.sessions.live.find(({ id }) => id === sessionId);
    const nearest = session ?? owned;
    if (nearest) await nearest.change(author, () => [event]);
    else await this.#system.append({ ...event, ...author });
  }
}
