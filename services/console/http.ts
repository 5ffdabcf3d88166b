import type { IncomingMessage, ServerResponse } from "node:http";
import type { z } from "zod";
import { BrokerError, type ErrorCode } from "../../protocols/errors.js";
import { decodeAs } from "../../protocols/runtime/json.js";
import { checkSize, limits } from "../../protocols/limits.js";

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** As the browser sees it. */
  url: URL;
  /** Aborts when the browser goes away. */
  signal: AbortSignal;
}

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, the browser refuses every way of turning a string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

export const SAFE_HEADERS = new Map([
  ["content-security-policy", POLICY],
  ["x-content-type-options", "nosniff"],
  ["referrer-policy", "same-origin"],
  ["cross-origin-resource-policy", "same-origin"],
  ["cache-control", "no-store"],
]);

const STATUS: Partial<Record<ErrorCode, number>> = {
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  TOO_LARGE: 413,
  RATE_LIMITED: 429,
  INTERNAL: 500,
  BROKER_UNAVAILABLE: 503,
};

export function urlOf({ url, headers, socket }: IncomingMessage): URL | null {
  // A proxy that ends TLS leaves us a plain socket, but the page's origin still shows it.
  const isSecure = "encrypted" in socket || headers.origin?.startsWith("https:");
  return URL.parse(`${isSecure ? "https" : "http"}://${headers.host}${url}`);
}

/** The server has compared Origin with Host. This also refuses a page that sent no Origin. */
export function checkSameSite({ method, headers }: IncomingMessage): void {
  if (method === "POST" && (headers["sec-fetch-site"] ?? "same-origin") === "same-origin") return;
  throw new BrokerError("FORBIDDEN", "The console's API takes only POSTs from its own page.", {
    remedy: "A program should use `scopebus call`, MCP or the client library.",
  });
}

export async function* bodyOf(request: IncomingMessage, mostBytes: number): AsyncGenerator<Buffer> {
  const check = (bytes: number): void => checkSize("The body", bytes, mostBytes, "Send less.");
  check(Number(request.headers["content-length"] ?? 0));
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    check((bytes += chunk.length));
    yield chunk;
  }
}

export async function readJson<S extends z.ZodType>(
  request: IncomingMessage,
  schema: S,
): Promise<z.output<S>> {
  // No HTML form can send this type, and a script of another site would have to ask first.
  if (!request.headers["content-type"]?.startsWith("application/json")) {
    throw new BrokerError("INVALID_ARGUMENT", "The body must be JSON.", {
      remedy: "Send it as application/json.",
    });
  }
  const chunks: Buffer[] = [];
  for await (const chunk of bodyOf(request, limits.callBytes)) chunks.push(chunk);
  return decodeAs(schema, Buffer.concat(chunks));
}

export function sendJson(response: ServerResponse, body: object, status = 200): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

export function sendError(response: ServerResponse, error: BrokerError): void {
  sendJson(response, { error: error.toWire() }, STATUS[error.code] ?? 400);
}
