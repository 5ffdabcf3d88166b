// MCP over Streamable HTTP. NATS judges each token, when the gateway connects with it.
import type { IncomingMessage, ServerResponse } from "node:http";
import { Router } from "express";
import { mcpLimits } from "../../../protocols/limits.js";
import { BrokerError, hasCode } from "../../../protocols/errors.js";
import { randomId } from "../../../protocols/ids.js";
import { Client } from "../../client/index.js";
import { answerErrors } from "../../http/errors.js";
import type { GatewayOptions, HttpGateway } from "../../http/gateway.js";
import { instructionsFor } from "../instructions.js";
import { MESSAGE_BYTES, messageTooLarge } from "../message-size.js";
import type { WithClient } from "../server.js";
import { operationsIn } from "../toolsets.js";
import { McpConnection } from "./connection.js";
import { RateLimiter } from "./rate-limiter.js";
import { refuse } from "./refusal.js";
import {
  checkSessionIsNamed,
  isSessionless,
  serveSessionless,
  SHARED_LABEL,
} from "./sessionless.js";

export interface McpGatewayOptions extends GatewayOptions {
  limits?: Partial<typeof mcpLimits>;
}

export class McpGateway implements HttpGateway {
  readonly router = Router();
  readonly #options: GatewayOptions;
  readonly #limits: typeof mcpLimits;
  readonly #connections = new Map<string, McpConnection>();
  /** The clients of the sessionless requests that are being served. */
  readonly #alone = new Set<Client>();
  readonly #requests: RateLimiter;
  readonly #badTokens: RateLimiter;

  constructor(options: McpGatewayOptions) {
    this.#options = options;
    this.#limits = { ...mcpLimits, ...options.limits };
    this.#requests = new RateLimiter(this.#limits.requestsPerUser);
    this.#badTokens = new RateLimiter(this.#limits.badTokensPerAddress);
    this.router.all("/mcp", (request, response) => this.#serve(request, response));
    this.router.use(answerErrors(options.logger, refuse));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#connections.values(), ...this.#alone].map((each) => each.close()));
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const token = bearerToken(request);
    const id = request.headers["mcp-session-id"];
    if (isSessionless(request)) return this.#serveAlone(request, response, token);
    if (typeof id !== "string") return this.#open(request, response, token);
    const connection = await this.#find(request, id, token);
    this.#admit(request, connection.user);
    await connection.handle(request, response);
  }

  async #serveAlone(
    request: IncomingMessage,
    response: ServerResponse,
    token: string,
  ): Promise<void> {
    const query = queryOf(request);
    const client = await this.#connect(request, token, query.get("client") ?? SHARED_LABEL);
    try {
      this.#admit(request, client.user);
      const offered = operationsIn(query.get("toolsets") ?? undefined);
      this.#makeRoomFor(client.user);
      this.#alone.add(client);
      const withClient: WithClient = (work) => work(client);
      const isDiscovery = request.headers["mcp-method"] === "server/discover";
      const instructions = isDiscovery ? await instructionsFor(withClient) : undefined;
      const check = query.has("client") ? undefined : checkSessionIsNamed;
      await serveSessionless({ offered, withClient, instructions, check }, request, response);
    } finally {
      this.#alone.delete(client);
      await client.close();
    }
  }

  async #open(request: IncomingMessage, response: ServerResponse, token: string): Promise<void> {
    const query = queryOf(request);
    const client = await this.#connect(request, token, query.get("client") ?? `mcp-${randomId(6)}`);
    try {
      this.#admit(request, client.user);
      const offered = operationsIn(query.get("toolsets") ?? undefined);
      this.#makeRoomFor(client.user);
      const connection: McpConnection = new McpConnection({
        client,
        token,
        offered,
        idleMs: this.#limits.idleMs,
        onClose: () => this.#connections.delete(connection.id),
      });
      this.#connections.set(connection.id, connection);
      await connection.open(request, response);
    } catch (error) {
      await client.close();
      throw error;
    }
  }

  async #find(request: IncomingMessage, id: string, token: string): Promise<McpConnection> {
    const connection = this.#connections.get(id);
    const isOwn = connection?.wasOpenedWith(token);
    if (isOwn && connection?.isVouchedFor) return connection;
    // Only someone with a good token is told whether the id is known.
    const client = await this.#connect(request, token, "mcp");
    await client.close();
    if (isOwn && connection) return connection;
    this.#admit(request, client.user);
    if (connection && connection.user !== client.user) {
      throw new BrokerError("FORBIDDEN", "That MCP session is another user's.", {
        remedy: "Initialize one of your own.",
      });
    }
    throw new BrokerError("NO_SESSION", "That MCP session has ended.", {
      remedy: "Initialize a new one. Debug sessions live on: session_attach rejoins one.",
    });
  }

  async #connect(request: IncomingMessage, token: string, label: string): Promise<Client> {
    const address = request.socket.remoteAddress ?? "";
    if (!this.#badTokens.allows(address)) throw rateLimited("Too many wrong tokens were sent.");
    const { url, ca, roots } = this.#options;
    try {
      return await Client.connect({ url, ca, roots, token, label });
    } catch (error) {
      if (hasCode(error, "UNAUTHENTICATED")) this.#badTokens.spend(address);
      throw error;
    }
  }

  #admit(request: IncomingMessage, user: string): void {
    if (!this.#requests.allows(user)) throw rateLimited(`${user} is sending too many requests.`);
    this.#requests.spend(user);
    // The transport holds a body of undeclared length to the same limit.
    if (Number(request.headers["content-length"]) > MESSAGE_BYTES) throw messageTooLarge();
  }

  /** Agents often leave without a word, so the connection that has idled longest gives way. */
  #makeRoomFor(user: string): void {
    const own = [...this.#connections.values()].filter((connection) => connection.user === user);
    const open = own.length + [...this.#alone].filter((client) => client.user === user).length;
    if (open < this.#limits.connectionsPerUser) return;
    const [oldest] = own
      .filter(({ idleSinceMs }) => idleSinceMs !== undefined)
      .sort((a, b) => Number(a.idleSinceMs) - Number(b.idleSinceMs));
    if (!oldest) throw rateLimited(`${user} has ${open} MCP connections open.`);
    void oldest.close();
  }
}

const queryOf = ({ url }: IncomingMessage): URLSearchParams =>
  new URLSearchParams(url?.split("?")[1]);

function bearerToken({ headers }: IncomingMessage): string {
  const token = /^Bearer +([\w.~+/=-]+)$/i.exec(headers.authorization ?? "")?.[1];
  if (token !== undefined) return token;
  throw new BrokerError("UNAUTHENTICATED", "The request has no bearer token.", {
    remedy: "Send `Authorization: Bearer TOKEN`, with the token that `scopebus user add` printed.",
  });
}

const rateLimited = (message: string): BrokerError =>
  new BrokerError("RATE_LIMITED", message, { remedy: "Wait a moment, then try again." });
