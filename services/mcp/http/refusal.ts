import type { IncomingMessage, ServerResponse } from "node:http";
import type { BrokerError, ErrorCode } from "../../../protocols/errors.js";

const statuses: Partial<Record<ErrorCode, number>> = {
  INVALID_ARGUMENT: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NO_SESSION: 404,
  TOO_LARGE: 413,
  RATE_LIMITED: 429,
  BROKER_UNAVAILABLE: 503,
};

/** JSON-RPC's code for an error of the server's own. */
const SERVER_ERROR = -32000;

/** Answers a request that never reached MCP, with our code and remedy as the error's data. */
export function refuse(request: IncomingMessage, response: ServerResponse, why: BrokerError): void {
  const status = statuses[why.code] ?? 500;
  if (status === 401) {
    // RFC 6750: a request that had no token at all is given no error code.
    const error = request.headers.authorization ? ', error="invalid_token"' : "";
    response.setHeader("WWW-Authenticate", `Bearer realm="scopebus"${error}`);
  }
  if (status === 429 || status === 503) response.setHeader("Retry-After", "1");
  const error = { code: SERVER_ERROR, message: `${why.message} ${why.remedy}`, data: why.toWire() };
  response.writeHead(status, { "Content-Type": "application/json" });
  response.end(JSON.stringify({ jsonrpc: "2.0", id: null, error }));
}
