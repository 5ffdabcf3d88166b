import { BrokerError } from "../../protocols/errors.js";

/** Tells a person, on standard error, what went wrong and what to do about it. */
export function reportFailure(thrown: unknown): void {
  const { code, message, remedy, cause } = BrokerError.from(thrown);
  console.error(`scopebus: ${message} [${code}]\n${remedy}`);
  if (code === "INTERNAL") console.error(cause);
}
