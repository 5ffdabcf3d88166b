import { BrokerError } from "../../protocols/errors.js";
import { Client } from "../client/index.js";
import type { GatewayOptions } from "../http/gateway.js";
import type { Credential } from "./cookie.js";

const MOST_CONNECTIONS = 512;
const IDLE_MS = 30_000;

interface PooledClient {
  client: Promise<Client>;
  requests: number;
  idleTimer?: NodeJS.Timeout;
}

/** One NATS connection for each signed-in browser, as its user, for as long as it is in use. */
export class ClientPool {
  readonly #options: GatewayOptions;
  readonly #open = new Map<string, PooledClient>();

  constructor(options: GatewayOptions) {
    this.#options = options;
  }

  async use<T>(credential: Credential, work: (client: Client) => Promise<T>): Promise<T> {
    const key = `${credential.label} ${credential.token}`;
    const connection = this.#open.get(key) ?? this.#connect(key, credential);
    clearTimeout(connection.idleTimer);
    connection.requests++;
    try {
      return await work(await connection.client);
    } finally {
      if (--connection.requests === 0 && this.#open.get(key) === connection) {
        connection.idleTimer = setTimeout(() => void this.#drop(key, connection), IDLE_MS);
      }
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open].map(([key, connection]) => this.#drop(key, connection)));
  }

  #connect(key: string, credential: Credential): PooledClient {
    if (this.#open.size >= MOST_CONNECTIONS) {
      throw new BrokerError("RATE_LIMITED", "Too many browsers are using this console.", {
        remedy: "Try again in a minute, or run another `scopebus serve console`.",
      });
    }
    const { url, ca, roots } = this.#options;
    const connection = { client: Client.connect({ ...credential, url, ca, roots }), requests: 0 };
    const drop = (): Promise<void> => this.#drop(key, connection);
    void connection.client.then((client) => client.closed.then(drop), drop);
    this.#open.set(key, connection);
    return connection;
  }

  async #drop(key: string, connection: PooledClient): Promise<void> {
    if (this.#open.get(key) !== connection) return;
    this.#open.delete(key);
    clearTimeout(connection.idleTimer);
    // Whoever asked for it has been told if it never opened.
    await connection.client.then((client) => client.close()).catch(() => undefined);
  }
}
