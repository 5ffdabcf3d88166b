import { setTimeout as delay } from "node:timers/promises";
import { within } from "../../../protocols/runtime/async.js";
import { BrokerError, messageOf } from "../../../protocols/errors.js";
import { shifted } from "../../../services/signals/numbers.js";
import { connectorFor } from "../transports/index.js";
import type { Received, Transport } from "../transports/transport.js";
import { Replies, shown, wrongReply } from "./replies.js";

/** Sees what a client sends and receives. Bytes that arrive belong to the last query. */
export interface Tap {
  sent(command: string, isQuery: boolean): void;
  received(bytes: Buffer): void;
}

/**
 * SCPI over one connection. Replies carry no id, so after any failure a late one would answer
 * the wrong question: whoever meets a failure must close this client, and open another.
 */
export class ScpiClient {
  readonly replies = new Replies(() => this.#pull());
  /** The least time from one command to the next. */
  commandGapMs = 0;
  readonly #address: string;
  readonly #transport: Transport;
  readonly #timeoutMs: number;
  readonly #tap: Tap | undefined;
  #asked = "";
  #allSent = Promise.resolve();
  #lastSentAtMs = 0;

  constructor(address: string, timeoutMs: number, tap?: Tap) {
    this.#tap = tap;
    this.#address = address;
    this.#timeoutMs = timeoutMs;
    const connect = connectorFor(address);
    if (!connect) throw this.#lost("no transport takes such an address");
    this.#transport = connect(timeoutMs);
  }

  send(...commands: string[]): void {
    for (const command of commands) this.#allSent = this.#allSent.then(() => this.#write(command));
  }

  /** Sends a query, for the caller to read its reply. */
  ask(query: string): Replies {
    if (this.replies.hasSurplus) throw wrongReply(`sent more than one reply to ${this.#asked}`);
    this.#asked = query;
    this.send(query);
    return this.replies;
  }

  query(query: string): Promise<string> {
    return this.ask(query).line();
  }

  async number(query: string): Promise<number> {
    const reply = await this.query(query);
    const value = parseNumber(reply);
    if (value === undefined) throw wrongReply(`answered ${query} with ${shown(reply)}`);
    return value;
  }

  /** Undefined where the scope answers that it has no value, as with 9.9E37, "****" or AUTO. */
  async numberIfAny(query: string): Promise<number | undefined> {
    return parseNumber(await this.query(query));
  }

  /** A query that is waiting for its reply fails with `reason`. */
  abort(reason: Error): void {
    this.#transport.abort(reason);
  }

  /** Commands that have been sent are still delivered. */
  close(): void {
    void this.#allSent.then(() => this.#transport.close());
  }

  async #write(command: string): Promise<void> {
    const waitMs = this.#lastSentAtMs + this.commandGapMs - performance.now();
    if (waitMs > 0) await delay(waitMs);
    this.#transport.write(Buffer.from(`${command}\n`, "latin1"));
    this.#tap?.sent(command, command === this.#asked);
    this.#lastSentAtMs = performance.now();
  }

  async #pull(): Promise<Received> {
    await this.#allSent;
    const silent = (): Error =>
      this.#transport.isConnecting
        ? this.#lost("it does not accept the connection")
        : wrongReply(
            `did not answer ${this.#asked} in full: it was silent for ${this.#timeoutMs} ms`,
          );
    const next = await within(this.#timeoutMs, this.#transport.read(), silent).catch(
      (thrown: unknown) => {
        throw thrown instanceof BrokerError ? thrown : this.#lost(messageOf(thrown));
      },
    );
    if (!next) throw this.#lost(`it closed the connection during ${this.#asked}`);
    this.#tap?.received(next.bytes);
    return next;
  }

  #lost(why: string): BrokerError {
    return new BrokerError(
      "INSTRUMENT_ERROR",
      `Cannot talk to the instrument at ${this.#address}: ${why}.`,
      {
        remedy:
          "Check that it is on, that its socket server is enabled, and that no other program holds it. A scope with no socket server needs a vxi11:// address.",
      },
    );
  }
}

const shifts: Record<string, number> = { p: -12, n: -9, u: -6, m: -3, k: 3, K: 3, M: 6, G: 9 };

/** Takes a header and a unit too, as in "C1:VDIV 5.00E-01V" and "1.00GSa/s". 9.9E37 is no number. */
export function parseNumber(reply: string): number | undefined {
  const [, digits, prefix = ""] =
    /^(?:[:A-Za-z]\S* )?([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)([pnumkKMG]?)(?:[VAsSX]|Sa(?:\/s)?|pts)?$/.exec(
      reply,
    ) ?? [];
  const value = shifted(Number(digits), shifts[prefix] ?? 0);
  return Math.abs(value) < 9e37 ? value : undefined;
}

/** The word of a reply, in capitals and without any header. */
export const wordOf = (reply: string): string => reply.toUpperCase().split(" ").at(-1) ?? "";
