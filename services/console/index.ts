// `up` imports this only to print a link, so the gateway itself loads apart.
import type { GatewayOptions, HttpService } from "../http/gateway.js";

export { signInLinks } from "./links.js";

export interface ConsoleOptions extends GatewayOptions {
  /** Where the same server has MCP, if it does. */
  mcpPath?: string | undefined;
}

export async function consoleOverHttp(options: ConsoleOptions): Promise<HttpService> {
  const { ConsoleGateway } = await import("./gateway.js");
  return new ConsoleGateway(options);
}
