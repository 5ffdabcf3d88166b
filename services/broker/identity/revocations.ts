import { z } from "zod";
import { SerialQueue } from "../../../protocols/runtime/async.js";
import { BrokerError, messageOf } from "../../../protocols/errors.js";
import { decodeAs } from "../../../protocols/runtime/json.js";
import type { Logger } from "../../../protocols/runtime/logger.js";
import type { Bus } from "../../../protocols/transport/bus.js";
import type { BrokerCredentials } from "./accounts.js";

type Options = { sys: Bus; credentials: BrokerCredentials; logger: Logger };

const UPDATE_TIMEOUT_MS = 3_000;
const RETRY_MS = 1_000;

const updateReply = z.object({ error: z.object({ description: z.string() }).optional() });

/**
 * Keeps the server's list of revoked keys up with the log's; the server then drops their
 * connections. Every broker sends the list again after each revocation that it reads, so one
 * that sent an older list over a newer one mends that itself.
 */
export class Revocations {
  readonly #options: Options;
  readonly #revokedKeys: () => readonly string[];
  readonly #queue = new SerialQueue();
  #sentCount = 0;
  #retry: NodeJS.Timeout | undefined;

  constructor(options: Options, revokedKeys: () => readonly string[]) {
    this.#options = options;
    this.#revokedKeys = revokedKeys;
  }

  /** Resolves once the server has every revocation so far. A failure is also tried again. */
  publish(): Promise<void> {
    return this.#queue.run(async () => {
      const keys = this.#revokedKeys();
      if (keys.length === this.#sentCount) return;
      try {
        await this.#send(keys);
        this.#sentCount = keys.length;
      } catch (cause) {
        const message = `nats-server has not taken the revocations: ${messageOf(cause)}`;
        this.#options.logger.warn({ err: cause }, message);
        this.#retrySoon();
        throw new BrokerError("STORE_UNAVAILABLE", message, {
          remedy:
            "The broker already refuses the revoked, and keeps telling the server. Try again.",
          cause,
        });
      }
    });
  }

  /** For a server that may have come back with an older list. */
  publishAgain(): Promise<void> {
    this.#sentCount = 0;
    return this.publish();
  }

  close(): void {
    clearTimeout(this.#retry);
  }

  #retrySoon(): void {
    clearTimeout(this.#retry);
    if (this.#options.sys.isClosed) return;
    this.#retry = setTimeout(() => void this.publish().catch(() => undefined), RETRY_MS).unref();
  }

  async #send(keys: readonly string[]): Promise<void> {
    const { signEdgeAccount } = await import("./keys.js");
    const account = Buffer.from(await signEdgeAccount(this.#options.credentials, keys));
    const reply = await this.#options.sys.request(
      "$SYS.REQ.CLAIMS.UPDATE",
      account,
      UPDATE_TIMEOUT_MS,
    );
    const { error } = decodeAs(updateReply, reply);
    if (error) throw new Error(error.description);
  }
}
