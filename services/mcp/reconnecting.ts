import { hasCode } from "../../protocols/errors.js";
import type { Client } from "../client/index.js";

/**
 * A client that is made anew when its link is down: a local stack that was restarted may be on
 * other ports, where the old connection would never find it.
 */
export class ReconnectingClient {
  readonly #connect: () => Promise<Client>;
  #current: Promise<Client>;

  /** Begins to connect at once. If that fails, the next call tries again. */
  constructor(connect: () => Promise<Client>) {
    this.#connect = connect;
    this.#current = connect();
    this.#current.catch(() => undefined);
  }

  async use<T>(work: (client: Client) => Promise<T>): Promise<T> {
    const client = await this.#connected();
    try {
      return await work(client);
    } catch (error) {
      // With this code nothing was changed, so the work can be done again.
      if (client.isUp || !hasCode(error, "BROKER_UNAVAILABLE")) throw error;
      return work(await this.#connected());
    }
  }

  /** Does not wait for a connection that is still being made. */
  async close(): Promise<void> {
    const client = await Promise.race([this.#current, undefined]).catch(() => undefined);
    await client?.close();
  }

  async #connected(): Promise<Client> {
    const seen = this.#current;
    const client = await seen.catch(() => undefined);
    if (client?.isUp) return client;
    // Calls that notice together share one new connection.
    if (this.#current === seen) {
      this.#current = this.#connect();
      void client?.close();
    }
    return this.#current;
  }
}
