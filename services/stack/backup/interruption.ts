import { BrokerError } from "../../../protocols/errors.js";
import { SIGNALS } from "../lifetime.js";

/** Lets `work` undo what it has begun when Ctrl-C comes. A second one ends the process at once. */
export async function interruptibly<T>(
  command: string,
  work: (interrupted: AbortSignal) => Promise<T>,
): Promise<T> {
  const interruption = new AbortController();
  const remedy = "Run the same command again.";
  const interrupt = (): void =>
    interruption.abort(new BrokerError("CANCELLED", `The ${command} was interrupted.`, { remedy }));
  for (const signal of SIGNALS) process.once(signal, interrupt);
  try {
    return await work(interruption.signal);
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}
