import type { BrokerContext } from "./context.js";

/**
 * Does `work` again and again while the store is linked, never twice at once. A failure is logged
 * as `failure`, and the next round tries again. Returns the function that stops it.
 */
export function repeat(
  { core, logger }: BrokerContext,
  { everyMs, firstMs = everyMs, failure }: { everyMs: number; firstMs?: number; failure: string },
  work: () => Promise<unknown>,
): () => void {
  let busy = false;
  const round = (): void => {
    if (busy || !core.isUp) return;
    busy = true;
    work()
      .catch((err: unknown) => core.isUp && logger.warn({ err }, failure))
      .finally(() => (busy = false));
  };
  const timers = [setTimeout(round, firstMs), setInterval(round, everyMs)];
  return () => timers.forEach(clearTimeout);
}
