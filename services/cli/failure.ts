import { BrokerError } from "../../protocols/errors.js";
import { withShellCalls } from "../../protocols/operations/shell-calls.js";

/** Tells a person, on standard error, what went wrong and what to do about it. */
export function reportFailure(thrown: unknown, reword = (remedy: string) => remedy): void {
  const { code, message, remedy, cause } = BrokerError.from(thrown);
  console.error(`scopebus: ${message} [${code}]\n${withShellCalls(reword(remedy))}`);
  if (code === "INTERNAL") console.error(cause);
}
