import { limits } from "../../../protocols/limits.js";
import { deferred, within, type Deferred } from "../../../protocols/runtime/async.js";
import { BrokerError } from "../../../protocols/errors.js";
import type { BenchEvent } from "../../../protocols/events/bench.js";
import type { SessionEvent } from "../../../protocols/events/session.js";

/** A failure that the log already holds as a command's outcome, so it is not also a refusal. */
export class CommandFailure extends BrokerError {
  constructor({ code, message, remedy }: BrokerError) {
    super(code, message, { remedy });
  }
}

export const outcomeUnknown = (): CommandFailure =>
  new CommandFailure(
    new BrokerError("OUTCOME_UNKNOWN", "The bench did not say whether the command ran.", {
      remedy: "It was not sent again. Read debug_current_state or the log before you repeat it.",
    }),
  );

export const duplicateCall = (commandId: string): BrokerError =>
  new BrokerError("DUPLICATE_CALL", `The call ${commandId} was already accepted.`, {
    remedy: "It is not run again. Its outcome is in the log, under that commandId.",
  });

/** The log normally says `command.unknown` first; this is for when it cannot be written. */
const GRACE_MS = 3_000;

/** Matches the commands of one log subject with the events that settle them. */
export class Outcomes {
  readonly #waiting = new Map<string, Deferred<unknown>>();
  readonly #accepted = new Set<string>();

  checkNew(commandId: string): void {
    if (this.#accepted.has(commandId)) throw duplicateCall(commandId);
  }

  /** The command's result. Call this before the command is sent. */
  async of(commandId: string, settleByMs: number): Promise<unknown> {
    const outcome = deferred<unknown>();
    this.#waiting.set(commandId, outcome);
    try {
      return await within(settleByMs - Date.now() + GRACE_MS, outcome.promise, outcomeUnknown);
    } finally {
      this.#waiting.delete(commandId);
    }
  }

  see(event: SessionEvent | BenchEvent): void {
    switch (event.type) {
      case "command.accepted":
        this.#accepted.add(event.data.commandId);
        for (const oldest of this.#accepted) {
          if (this.#accepted.size <= limits.rememberedCallIds) break;
          this.#accepted.delete(oldest);
        }
        return;
      case "command.done":
        return this.#waiting.get(event.data.commandId)?.resolve(event.data.result);
      case "resumed":
      case "stopped":
        return this.#waiting.get(event.data.commandId ?? "")?.resolve(undefined);
      case "command.failed": {
        const failure = new CommandFailure(BrokerError.fromWire(event.data.error));
        return this.#waiting.get(event.data.commandId)?.reject(failure);
      }
      case "command.unknown":
        return this.#waiting.get(event.data.commandId)?.reject(outcomeUnknown());
    }
  }

  abandonAll(reason: BrokerError): void {
    for (const outcome of this.#waiting.values()) outcome.reject(reason);
  }
}
