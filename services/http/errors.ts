// Errors as HTTP answers. Each gateway has a body of its own, and a status for all other codes.
import type { ErrorRequestHandler, Response } from "express";
import { BrokerError, messageOf, type ErrorCode } from "../../protocols/errors.js";
import type { Logger } from "../../protocols/runtime/logger.js";

const STATUSES: Partial<Record<ErrorCode, number>> = {
  INVALID_ARGUMENT: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  NO_SESSION: 404,
  TOO_LARGE: 413,
  RATE_LIMITED: 429,
  INTERNAL: 500,
  BROKER_UNAVAILABLE: 503,
};

export const statusOf = ({ code }: BrokerError, otherwise: number): number =>
  STATUSES[code] ?? otherwise;

/** A router's last handler. It logs what we did not foresee, and has `answer` tell the caller. */
export const answerErrors =
  (logger: Logger, answer: (error: BrokerError, response: Response) => void): ErrorRequestHandler =>
  // Express knows a handler of errors by its four parameters.
  (thrown: unknown, { path }, response, _next) => {
    // A caller who has left makes what was under way fail, which is no fault.
    if (response.closed) return;
    const error = badRequestIn(thrown) ?? BrokerError.from(thrown);
    if (error.code === "INTERNAL")
      logger.error({ err: error.cause ?? error, path }, "an HTTP request failed");
    if (response.headersSent) response.destroy();
    else answer(error, response);
  };

/** Express's own handlers mark the errors that the caller caused with `expose`. */
function badRequestIn(thrown: unknown): BrokerError | undefined {
  const { expose, status } = (thrown ?? {}) as { expose?: boolean; status?: number };
  if (!expose) return undefined;
  if (status === STATUSES.TOO_LARGE)
    return new BrokerError("TOO_LARGE", "The body is too large.", { remedy: "Send less." });
  return new BrokerError("INVALID_ARGUMENT", `The request is malformed: ${messageOf(thrown)}.`, {
    remedy: "Check its headers, and send its body whole and uncompressed.",
  });
}
