import { BrokerError, hasCode } from "../../../protocols/errors.js";
import type { Author } from "../../../protocols/events/envelope.js";
import { clip } from "../../../protocols/text/phrases.js";
import type { Benches } from "../benches/benches.js";
import type { BrokerContext } from "../context.js";
import { CommandFailure } from "../store/outcomes.js";

export interface Attempt {
  operation: string;
  author: Author;
  bench?: string | undefined;
  sessionId?: string | undefined;
}

/** Throws if the log cannot be written, which the caller is then told instead. */
export type LogRefusal = (attempt: Attempt, thrown: unknown) => Promise<void>;

/** Logs each refused call before its caller is told, in the nearest log that this broker writes. */
export function refusalLog({ system, logger }: BrokerContext, benches: Benches): LogRefusal {
  return async ({ operation, author, bench, sessionId }, thrown) => {
    if (thrown instanceof CommandFailure || hasCode(thrown, "CANCELLED")) return;
    const why = BrokerError.from(thrown);
    if (hasCode(why, "INTERNAL", "STORE_UNAVAILABLE")) {
      logger.error({ err: why.cause ?? why, operation }, "A call failed");
    }
    if (why.code === "STORE_UNAVAILABLE") return;

    const error = { ...why.toWire(), message: clip(why.message, 2000) };
    const event = { type: "call.refused", data: { operation, error, bench, sessionId } } as const;
    const owned = benches.ours(bench ?? "");
    const session = owned?.sessions.live.find(({ id }) => id === sessionId);
    const nearest = session ?? owned;
    if (nearest) await nearest.change(author, () => [event]);
    else await system.append({ ...event, ...author });
  };
}
