import type { NatsError } from "nats";
import { BrokerError, messageOf } from "../errors.js";
import { StoreFull } from "./quota.js";

/** Not 10077, which is any failure to store, and may pass. */
const NO_ROOM = [10002, 10023, 10047];
const NO_PLACEMENT = 10005;

export const apiCode = (error: unknown): number | undefined =>
  (error as NatsError).api_error?.err_code;

/** There is no room, so nothing was stored and trying again will not help. */
export const isStoreFull = (error: unknown): boolean =>
  error instanceof StoreFull ||
  (error instanceof BrokerError && NO_ROOM.includes(apiCode(error.cause ?? {}) ?? 0));

export function storeUnavailable(cause: unknown): BrokerError {
  if (cause instanceof BrokerError) return cause;
  const remedy =
    apiCode(cause) === NO_PLACEMENT
      ? "Check that every node of the cluster runs. If they all do, restart them one at a time."
      : "Check that nats-server runs and its disk has room (`scopebus doctor`). After a failed write, it must be restarted.";
  return new BrokerError("STORE_UNAVAILABLE", `The store failed: ${messageOf(cause)}.`, {
    remedy,
    cause,
  });
}

export async function guarded<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw storeUnavailable(error);
  }
}
