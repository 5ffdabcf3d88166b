// Requests to the gateway.
import { BrokerError, type ErrorCode, type WireError } from "../../../../protocols/errors.js";
import type { Input, OperationName, Result } from "../../../../protocols/operations/index.js";
import { Store } from "./store.js";

/** A BrokerError as the page shows it. */
export class Failure extends BrokerError {
  constructor({ code, message, remedy }: WireError) {
    super(code as ErrorCode, message, { remedy });
  }

  static override from(thrown: unknown): Failure {
    if (thrown instanceof Failure) return thrown;
    const remedy = "This is a fault in the console. Reload the page, and please report it.";
    return new Failure({ code: "INTERNAL", message: String(thrown), remedy });
  }

  /** An outage may well be over when we next ask. */
  get isOutage(): boolean {
    return ["BROKER_UNAVAILABLE", "STORE_UNAVAILABLE", "CANCELLED", "RATE_LIMITED"].includes(
      this.code,
    );
  }
}

export const unreachable = (): Failure =>
  new Failure({
    code: "BROKER_UNAVAILABLE",
    message: "The console's server does not answer.",
    remedy:
      "Check the stack with `scopebus status`. A command may have run: look before you repeat it.",
  });

/** Where this browser keeps its half of the sign-in. */
export const KEY_ITEM = "scopebus.v1.key";

/** The latest refusal of our sign-in, whichever request met it. */
export const rejection = new Store<Failure | undefined>(undefined);

/** Signs the page out if the failure refuses our sign-in. */
export function noteRejection(failure: Failure): Failure {
  if (failure.code === "UNAUTHENTICATED") rejection.set(failure);
  return failure;
}

function send(path: string, body: object, options: RequestInit): Promise<Response | undefined> {
  const isFile = body instanceof Blob;
  return fetch(`/api/${path}`, {
    method: "POST",
    headers: {
      "content-type": isFile ? "application/octet-stream" : "application/json",
      "x-scopebus-key": localStorage.getItem(KEY_ITEM) ?? "",
    },
    body: isFile ? body : JSON.stringify(body),
    ...options,
  }).catch(() => undefined);
}

export async function request(path: string, body: object, signal?: AbortSignal): Promise<Response> {
  const response = await send(path, body, { signal });
  if (response?.ok) return response;
  const answer = (await response?.json().catch(() => undefined)) as
    { error?: WireError } | undefined;
  throw answer?.error ? noteRejection(new Failure(answer.error)) : unreachable();
}

export async function post<T>(path: string, body: object = {}, signal?: AbortSignal): Promise<T> {
  return (await (await request(path, body, signal)).json()) as T;
}

export const call = <N extends OperationName>(
  operation: N,
  args: Input<N>,
  signal?: AbortSignal,
): Promise<Result<N>> => post("call", { operation, args }, signal);

/** A call that outlives the page, and whose answer nobody waits for. */
export const callOnLeaving = <N extends OperationName>(operation: N, args: Input<N>): void =>
  void send("call", { operation, args }, { keepalive: true });
