import { ErrorCode, type NatsError } from "nats";
import { BrokerError, hasCode, messageOf } from "../errors.js";
import { StoreFull } from "./quota.js";

/** JetStream's codes for a full store. 10077 is left out: it is any failure to store, and may pass. */
const NO_ROOM = [10002, 10023, 10047];
const NO_PLACEMENT = 10005;
const BAD_REQUEST = 400;

export const apiCode = (error: unknown): number | undefined =>
  (error as NatsError).api_error?.err_code;

/** Whether the same request may succeed later: not if the store is full, or refuses the request itself. */
export function mayPass(error: unknown): boolean {
  if (!hasCode(error, "STORE_UNAVAILABLE") || error instanceof StoreFull) return false;
  const { code, api_error: refusal } = (error.cause ?? {}) as Partial<NatsError>;
  if (refusal) return refusal.code !== BAD_REQUEST && !NO_ROOM.includes(refusal.err_code ?? 0);
  return code !== ErrorCode.MaxPayloadExceeded;
}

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
