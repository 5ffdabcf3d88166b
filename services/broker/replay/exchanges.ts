import type { SessionCommand } from "../../../protocols/engine-requests.js";
import { BrokerError } from "../../../protocols/errors.js";
import type { SessionEvent } from "../../../protocols/events/session.js";

/** A command with its outcome. */
export interface Exchange {
  command: SessionCommand;
  result?: unknown;
  error?: BrokerError;
}

/** The commands that were both given and answered among these events, in the order of the answers. */
export function* exchangesIn(events: Iterable<SessionEvent>): Generator<Exchange> {
  const asked = new Map<string, SessionCommand>();
  for (const { type, data } of events) {
    if (type === "command.accepted") asked.set(data.commandId, data.command);
    if (type !== "command.done" && type !== "command.failed") continue;
    const command = asked.get(data.commandId);
    if (!command) continue;
    asked.delete(data.commandId);
    if (type === "command.done") yield { command, result: data.result };
    // That an expression threw is a fact about the script; a lost link is not.
    else if (data.error.code === "SCRIPT_ERROR")
      yield { command, error: BrokerError.fromWire(data.error) };
  }
}
