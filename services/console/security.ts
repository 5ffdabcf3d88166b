// What keeps other sites, and scripts that are not the console's own, from a user's sign-in.
import type { Request, RequestHandler } from "express";
import type { z } from "zod";
import { BrokerError } from "../../protocols/errors.js";
import { decodeAs } from "../../protocols/runtime/json.js";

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

export const setSafeHeaders: RequestHandler = (_request, response, next) => {
  response.set({
    "content-security-policy": POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
  });
  next();
};

/** This server, as the browser sees it. */
export function originOf({ secure, headers }: Request): URL {
  // A proxy that ends TLS leaves us a plain socket, but the page's origin still shows it.
  const isSecure = secure || headers.origin?.startsWith("https:");
  return new URL(`${isSecure ? "https" : "http"}://${headers.host}`);
}

/** The server has compared Origin with Host. This also refuses a page that sent no Origin. */
export const checkSameSite: RequestHandler = ({ method, headers }, _response, next) => {
  if (method === "POST" && (headers["sec-fetch-site"] ?? "same-origin") === "same-origin")
    return next();
  throw new BrokerError("FORBIDDEN", "The console's API takes only POSTs from its own page.", {
    remedy: "A program should use `scopebus call`, MCP or the client library.",
  });
};

/** No HTML form can send JSON's type, and a script of another site would have to ask first. */
export function jsonOf<S extends z.ZodType>(request: Request, schema: S): z.output<S> {
  if (request.is("json")) return decodeAs(schema, request.body as Buffer);
  throw new BrokerError("INVALID_ARGUMENT", "The body must be JSON.", {
    remedy: "Send it as application/json.",
  });
}
