// The network gateways, for `up` and `serve` alike.
import type { GatewayOptions, HttpService } from "../http/gateway.js";
import { consoleOverHttp } from "../console/index.js";
import type { DapService } from "../dap/index.js";
import { pathOf } from "../http/server.js";

interface HttpGateway {
  /** It is offered only the paths that begin so. */
  prefix: string;
  /** `isShared`: the other gateways are on the same server. */
  open(options: GatewayOptions, isShared?: boolean): Promise<HttpService>;
}

/** Asked in this order. */
export const httpGateways: Record<string, HttpGateway> = {
  mcp: {
    prefix: "/mcp",
    open: async (options) => (await import("../mcp/index.js")).mcpOverHttp(options),
  },
  console: {
    prefix: "/",
    open: (options, isShared) =>
      consoleOverHttp({ ...options, mcpPath: isShared ? "/mcp" : undefined }),
  },
};

/** A gateway's modules load at its first request, so one that nobody uses costs nothing. */
function onFirstUse<Service extends { close(): Promise<void> }>(open: () => Promise<Service>) {
  let opened: Promise<Service> | undefined;
  return {
    get: (): Promise<Service> => (opened ??= open()),
    close: async (): Promise<void> => (await opened)?.close(),
  };
}

export function httpGateway(gateway: HttpGateway, options: GatewayOptions): HttpService {
  const { get, close } = onFirstUse(() => gateway.open(options, true));
  return {
    handle: async (request, response) =>
      pathOf(request).startsWith(gateway.prefix) && (await get()).handle(request, response),
    close,
  };
}

export function dapGateway(options: GatewayOptions): DapService {
  const { get, close } = onFirstUse(async () =>
    (await import("../dap/index.js")).openDapService(options),
  );
  return {
    accept(socket) {
      socket.on("error", () => socket.destroy());
      get()
        .then((service) => service.accept(socket))
        .catch((err: unknown) => {
          options.logger.error({ err }, "a DAP connection failed");
          socket.destroy();
        });
    },
    close,
  };
}
