// The one HTTP server of a process: health, readiness and metrics, then its gateways.
import * as http from "node:http";
import * as https from "node:https";
import { BrokerError } from "../../protocols/errors.js";
import type { Logger } from "../../protocols/runtime/logger.js";
import { renderMetrics } from "../../protocols/runtime/metrics.js";
import type { HttpService } from "./gateway.js";
import type { Exposure } from "./exposure.js";
import { listen } from "./ports.js";

export interface HttpOptions {
  exposure: Exposure;
  ports: readonly number[];
  /** Asked in order. More may be added while the server runs. */
  services: readonly HttpService[];
  isReady(): boolean | Promise<boolean>;
  logger: Logger;
}

export interface Listener {
  port: number;
  close(): Promise<void>;
}

export async function startHttp(options: HttpOptions): Promise<Listener> {
  const { exposure, services, logger } = options;
  const server = exposure.tls ? https.createServer(exposure.tls) : http.createServer();
  server.headersTimeout = 10_000;
  server.maxConnections = 2048;
  server.on("request", (request: http.IncomingMessage, response: http.ServerResponse) => {
    route(options, request, response).catch((err: unknown) => {
      logger.error({ err, path: pathOf(request) }, "an HTTP request failed");
      if (response.headersSent) response.destroy();
      else refuse(response, 500, BrokerError.from(err));
    });
  });
  return {
    port: await listen(server, exposure.host, options.ports),
    async close() {
      server.close();
      await Promise.all(services.map((service) => service.close()));
      server.closeAllConnections();
    },
  };
}

export const pathOf = (request: http.IncomingMessage): string => request.url?.split("?")[0] ?? "";

async function route(
  options: HttpOptions,
  request: http.IncomingMessage,
  response: http.ServerResponse,
): Promise<void> {
  const path = pathOf(request);
  // An orchestrator's probe calls us by whatever address it has, and learns one word.
  if (path === "/healthz") return say(response, 200, "ok\n");
  if (path === "/readyz") {
    return (await options.isReady())
      ? say(response, 200, "ready\n")
      : say(response, 503, "not ready\n");
  }
  const stranger = checkNames(request, options.exposure);
  if (stranger) return refuse(response, 403, stranger);
  if (path === "/metrics") return say(response, 200, renderMetrics(), "text/plain; version=0.0.4");

  for (const service of options.services) if (await service.handle(request, response)) return;
  const remedy = "MCP is at /mcp, and the console at /.";
  refuse(
    response,
    404,
    new BrokerError("NOT_FOUND", "Nothing is served at this path.", { remedy }),
  );
}

/** Keeps out web pages of other sites, also those that have pointed their own name at us. */
function checkNames(
  { headers }: http.IncomingMessage,
  exposure: Exposure,
): BrokerError | undefined {
  const called = URL.parse(`${exposure.tls ? "https" : "http"}://${headers.host ?? ""}`);
  if (!called || !exposure.answersTo(called.hostname.replace(/^\[|\]$/g, ""))) {
    return new BrokerError("FORBIDDEN", "This server does not answer to that Host.", {
      remedy: "Use a name in its certificate, or start it with --allow-host NAME.",
    });
  }
  if (headers.origin === undefined || URL.parse(headers.origin)?.host === called.host)
    return undefined;
  return new BrokerError("FORBIDDEN", "Pages of another Origin may not call this server.", {
    remedy: "Call it from its own console, or from a program that is not a web page.",
  });
}

function say(
  response: http.ServerResponse,
  status: number,
  body: string,
  type = "text/plain",
): void {
  response.writeHead(status, { "content-type": type, "cache-control": "no-store" }).end(body);
}

const refuse = (response: http.ServerResponse, status: number, error: BrokerError): void =>
  say(response, status, JSON.stringify({ error: error.toWire() }), "application/json");
