import type { Router } from "express";
import type { Logger } from "../../protocols/runtime/logger.js";

/** All that a network gateway is given. It has no token: it connects as each calling user. */
export interface GatewayOptions {
  url: string;
  ca?: string | undefined;
  /** The only folders in which a caller's paths may lie. */
  roots: readonly string[];
  logger: Logger;
}

/** A gateway's routes. The server has checked Host and Origin before a request reaches them. */
export interface HttpGateway {
  router: Router;
  close?(): Promise<void>;
}

/** A gateway whose modules load at its first use, so that one which nobody uses costs nothing. */
export class LazyGateway<Gateway extends { close?(): Promise<void> }> {
  readonly #open: () => Promise<Gateway>;
  #opened: Promise<Gateway> | undefined;

  constructor(open: () => Promise<Gateway>) {
    this.#open = open;
  }

  get(): Promise<Gateway> {
    return (this.#opened ??= this.#open());
  }

  async close(): Promise<void> {
    await (await this.#opened)?.close?.();
  }
}

/** The gateways of one server, by how their paths begin. The first that fits gets the request. */
export type Mounts = Map<string, LazyGateway<HttpGateway>>;
