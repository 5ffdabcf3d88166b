// The network gateways, for `up` and `serve` alike. Each loads when it is first used.
import { consoleOverHttp } from "../console/index.js";
import type { Exposure } from "../http/exposure.js";
import { LazyGateway, type GatewayOptions } from "../http/gateway.js";
import type { HttpServer } from "../http/server.js";
import { startTcp } from "../http/tcp.js";
import type { Lifetime } from "./lifetime.js";
import { loginPaths } from "./login/device-flow.js";
import type { LoginOptions } from "./login/gateway.js";

export const MCP_PATH = "/mcp";

export const mountLogin = (http: HttpServer, options: LoginOptions): void =>
  http.mount(loginPaths.page, async () =>
    (await import("./login/gateway.js")).loginGateway(options),
  );

export const mountMcp = (http: HttpServer, options: GatewayOptions): void =>
  http.mount(MCP_PATH, async () => (await import("../mcp/index.js")).mcpOverHttp(options));

/** The console takes every path, so it is mounted last. */
export const mountConsole = (http: HttpServer, options: GatewayOptions, mcpPath?: string): void =>
  http.mount("/", () => consoleOverHttp({ ...options, mcpPath }));

/** Serves editors over TCP, and gives the port. */
export async function listenForEditors(
  life: Lifetime,
  exposure: Exposure,
  ports: readonly number[],
  options: GatewayOptions,
): Promise<number> {
  const dap = life.keep(
    new LazyGateway(async () => (await import("../dap/index.js")).openDapService(options)),
  );
  const listener = await startTcp(exposure, ports, (socket) => {
    socket.on("error", () => socket.destroy());
    dap
      .get()
      .then((service) => service.accept(socket))
      .catch((err: unknown) => {
        options.logger.error({ err }, "a DAP connection failed");
        socket.destroy();
      });
  });
  return life.keep(listener).port;
}
