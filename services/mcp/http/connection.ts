import { NodeStreamableHTTPServerTransport } from "@modelcontextprotocol/node";
import { isSpecType, type JSONRPCMessage, type RequestId } from "@modelcontextprotocol/server";
import { createHash, randomUUID, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { hasCode } from "../../../protocols/errors.js";
import type { Operation } from "../../../protocols/operations/operation.js";
import type { Client } from "../../client/index.js";
import { instructionsFor } from "../instructions.js";
import { MESSAGE_BYTES } from "../message-size.js";
import { createServer, type WithClient } from "../server.js";

export interface ConnectionOptions {
  client: Client;
  token: string;
  offered: readonly Operation[];
  idleMs: number;
  onClose(): void;
}

const digestOf = (token: string): Buffer => createHash("sha256").update(token).digest();

/** What MCP calls a session: one agent's requests, and its user's own connection to the broker. */
export class McpConnection {
  readonly id = randomUUID();
  readonly user: string;
  /** When its last request ended; undefined while any is open, its event stream included. */
  idleSinceMs: number | undefined;
  readonly #options: ConnectionOptions;
  readonly #transport = new NodeStreamableHTTPServerTransport({
    sessionIdGenerator: () => this.id,
    maxRequestBodySize: MESSAGE_BYTES,
  });
  /** The requests of bench_acquire since the connection was last idle. */
  readonly #acquires = new Set<RequestId>();
  #openRequests = 0;
  #idleTimer: NodeJS.Timeout | undefined;
  #wasRefused = false;
  #closed = false;

  constructor(options: ConnectionOptions) {
    this.user = options.client.user;
    this.#options = options;
  }

  /** Serves the first request, and closes again unless that was an `initialize`. */
  async open(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { client, offered } = this.#options;
    this.#transport.onclose = () => void this.close();
    this.#transport.onmessage = (message) => {
      this.#noteIfAcquire(message);
      this.#endIfCancelled(message);
    };
    // On a revocation. The calls that it cuts off first get their turn to say so.
    void client.closed.then(() => setImmediate(() => void this.close()));
    try {
      const withClient = this.#withClient;
      const instructions = await instructionsFor(withClient);
      await createServer({ offered, withClient, instructions }).connect(this.#transport);
      await this.handle(request, response);
    } finally {
      if (this.#transport.sessionId === undefined) await this.close();
    }
  }

  /** False once there is any sign that the token may no longer be good. */
  get isVouchedFor(): boolean {
    return this.#options.client.isUp && !this.#wasRefused;
  }

  wasOpenedWith(token: string): boolean {
    return timingSafeEqual(digestOf(token), digestOf(this.#options.token));
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    clearTimeout(this.#idleTimer);
    this.idleSinceMs = undefined;
    this.#openRequests++;
    try {
      await this.#transport.handleRequest(request, response);
    } finally {
      if (--this.#openRequests === 0 && !this.#closed) {
        this.#leaveQueues();
        this.idleSinceMs = performance.now();
        this.#idleTimer = setTimeout(() => void this.close(), this.#options.idleMs);
      }
    }
  }

  /** Debug sessions live on: they belong to the log, not to the connection. */
  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    clearTimeout(this.#idleTimer);
    this.#options.onClose();
    await this.#transport.close();
    await this.#options.client.close();
  }

  readonly #withClient: WithClient = (work) =>
    work(this.#options.client).catch((error: unknown) => {
      this.#wasRefused ||= hasCode(error, "UNAUTHENTICATED");
      throw error;
    });

  #noteIfAcquire(message: JSONRPCMessage): void {
    if (!("method" in message && "id" in message) || message.method !== "tools/call") return;
    if (message.params?.name === "bench_acquire") this.#acquires.add(message.id);
  }

  /** With no request open, an agent cannot be told that it has a bench, and may well be dead. */
  #leaveQueues(): void {
    for (const requestId of this.#acquires) {
      const params = { requestId };
      this.#transport.onmessage?.({ jsonrpc: "2.0", method: "notifications/cancelled", params });
    }
    this.#acquires.clear();
  }

  /** A cancelled request gets no reply, so nothing else would end its response. */
  #endIfCancelled(message: object): void {
    if (!isSpecType.CancelledNotification(message)) return;
    const { requestId } = message.params;
    if (requestId !== undefined) this.#transport.closeSSEStream(requestId);
  }
}
