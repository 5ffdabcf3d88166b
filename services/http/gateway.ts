import type { IncomingMessage, ServerResponse } from "node:http";
import type { Logger } from "../../protocols/runtime/logger.js";

/** All that a network gateway is given. It has no token: it connects as each calling user. */
export interface GatewayOptions {
  url: string;
  ca?: string | undefined;
  /** The only folders in which a caller's paths may lie. */
  roots: readonly string[];
  logger: Logger;
}

/** A gateway that shares an HTTP server, which has already checked Host and Origin. */
export interface HttpService {
  /** Resolves to false, having touched nothing, if the path is not one of its own. */
  handle(request: IncomingMessage, response: ServerResponse): Promise<boolean>;
  close(): Promise<void>;
}
