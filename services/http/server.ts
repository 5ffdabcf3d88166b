// The one HTTP server of a process. Express takes 13 MiB, so it loads at the first request that
// needs it, and the health probes, which every deployed process gets, are answered without it.
import * as http from "node:http";
import * as https from "node:https";
import type { Logger } from "../../protocols/runtime/logger.js";
import type { Exposure } from "./exposure.js";
import { LazyGateway, type HttpGateway, type Mounts } from "./gateway.js";
import { listen, type Listener } from "./ports.js";

export interface HttpServer extends Listener {
  /** What /readyz answers. A server is not ready until its service replaces this. */
  isReady: () => boolean;
  /** Offers a gateway the paths that begin with `prefix`, and opens it at the first of them. */
  mount(prefix: string, open: () => Promise<HttpGateway>): void;
}

export async function startHttp(
  exposure: Exposure,
  ports: readonly number[],
  logger: Logger,
): Promise<HttpServer> {
  const mounts: Mounts = new Map();
  let app: Promise<http.RequestListener> | undefined;
  const server = exposure.tls ? https.createServer(exposure.tls) : http.createServer();
  server.headersTimeout = 10_000;
  server.maxConnections = 2048;
  server.on("request", (request: http.IncomingMessage, response: http.ServerResponse) => {
    // A probe calls us by whatever address it has, so its Host is not checked. It learns one word.
    const path = request.url?.split("?")[0];
    if (path === "/healthz") return say(response, 200, "ok");
    if (path === "/readyz")
      return started.isReady() ? say(response, 200, "ready") : say(response, 503, "not ready");

    app ??= import("./app.js").then(({ createApp }) => createApp(exposure, mounts, logger));
    app
      .then((handle) => handle(request, response))
      .catch((err: unknown) => {
        logger.error({ err }, "the HTTP routes did not load");
        response.destroy();
      });
  });
  const started: HttpServer = {
    port: await listen(server, exposure.host, ports),
    isReady: () => false,
    mount: (prefix, open) => void mounts.set(prefix, new LazyGateway(open)),
    async close() {
      server.close();
      await Promise.all([...mounts.values()].map((gateway) => gateway.close()));
      server.closeAllConnections();
    },
  };
  return started;
}

function say(response: http.ServerResponse, status: number, word: string): void {
  response.writeHead(status, { "content-type": "text/plain", "cache-control": "no-store" });
  response.end(`${word}\n`);
}
