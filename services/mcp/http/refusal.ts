import type { Response } from "express";
import type { BrokerError } from "../../../protocols/errors.js";
import { statusOf } from "../../http/errors.js";

/** JSON-RPC's code for an error of the server's own. */
const SERVER_ERROR = -32000;

/** Answers a request that never reached MCP, with our code and remedy as the error's data. */
export function refuse(why: BrokerError, response: Response): void {
  const status = statusOf(why, 500);
  if (status === 401) {
    // RFC 6750: a request that had no token at all is given no error code.
    const error = response.req.headers.authorization ? ', error="invalid_token"' : "";
    response.setHeader("WWW-Authenticate", `Bearer realm="scopebus"${error}`);
  }
  if (status === 429 || status === 503) response.setHeader("Retry-After", "1");
  const error = { code: SERVER_ERROR, message: `${why.message} ${why.remedy}`, data: why.toWire() };
  response.status(status).json({ jsonrpc: "2.0", id: null, error });
}
