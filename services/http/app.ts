// The routes of a process's HTTP server: the checks of Host and Origin, metrics, then its gateways.
import express, { type Express, type RequestHandler } from "express";
import { BrokerError } from "../../protocols/errors.js";
import type { Logger } from "../../protocols/runtime/logger.js";
import { renderMetrics } from "../../protocols/runtime/metrics.js";
import { answerErrors, statusOf } from "./errors.js";
import type { Exposure } from "./exposure.js";
import type { Mounts } from "./gateway.js";

export function createApp(exposure: Exposure, mounts: Mounts, logger: Logger): Express {
  const app = express().disable("x-powered-by").disable("etag");
  app.use((_request, response, next) => {
    response.set("cache-control", "no-store");
    next();
  }, checkNames(exposure));
  app.get("/metrics", (_request, response) => {
    response.type("text/plain; version=0.0.4").send(renderMetrics());
  });
  app.use(async (request, response, next) => {
    const [, gateway] = [...mounts].find(([prefix]) => request.path.startsWith(prefix)) ?? [];
    if (gateway) (await gateway.get()).router(request, response, next);
    else next();
  });
  app.use(() => {
    const remedy = "MCP is at /mcp, and the console at /.";
    throw new BrokerError("NOT_FOUND", "Nothing is served at this path.", { remedy });
  });
  return app.use(
    answerErrors(logger, (error, response) =>
      response.status(statusOf(error, 500)).json({ error: error.toWire() }),
    ),
  );
}

/** Keeps out web pages of other sites, also those that have pointed their own name at us. */
const checkNames =
  (exposure: Exposure): RequestHandler =>
  ({ protocol, headers: { host = "", origin } }, _response, next) => {
    const called = URL.parse(`${protocol}://${host}`);
    if (!called || !exposure.answersTo(called.hostname.replace(/^\[|\]$/g, ""))) {
      throw new BrokerError("FORBIDDEN", "This server does not answer to that Host.", {
        remedy: "Use a name in its certificate, or start it with --allow-host NAME.",
      });
    }
    if (origin !== undefined && URL.parse(origin)?.host !== called.host) {
      throw new BrokerError("FORBIDDEN", "Pages of another Origin may not call this server.", {
        remedy: "Call it from its own console, or from a program that is not a web page.",
      });
    }
    next();
  };
