import { connect, type Socket } from "node:net";
import { within } from "../../../protocols/runtime/async.js";
import { BrokerError, messageOf } from "../../../protocols/errors.js";
import { shifted } from "../../../services/signals/formats/table/units.js";
import { splitAddress } from "../settings.js";
import { Replies, shown, wrongReply } from "./replies.js";

/**
 * One socket to an instrument. Replies carry no id, so after any failure a late one would answer
 * the wrong question: whoever meets a failure must close this, and open another.
 */
export class ScpiClient {
  readonly replies = new Replies(() => this.#pull());
  readonly #address: string;
  readonly #socket: Socket;
  readonly #incoming: AsyncIterator<Buffer, undefined>;
  readonly #timeoutMs: number;
  #asked = "";

  constructor(address: string, timeoutMs: number) {
    this.#address = address;
    this.#timeoutMs = timeoutMs;
    // A failure shows in the next read.
    this.#socket = connect({ ...splitAddress(address), noDelay: true }).on(
      "error",
      () => undefined,
    );
    this.#incoming = this.#socket[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
  }

  send(...commands: string[]): void {
    for (const command of commands) this.#socket.write(`${command}\n`, "latin1");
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

  /** What is waiting for a reply fails with `reason`. */
  abort(reason: Error): void {
    this.#socket.destroy(reason);
  }

  /** Commands that have been sent are still delivered. */
  close(): void {
    if (this.#socket.connecting) this.#socket.destroy();
    else this.#socket.destroySoon();
  }

  async #pull(): Promise<Buffer> {
    const silent = (): Error =>
      this.#socket.connecting
        ? this.#lost("it does not accept the connection")
        : wrongReply(
            `did not answer ${this.#asked} in full: it was silent for ${this.#timeoutMs} ms`,
          );
    const next = await within(this.#timeoutMs, this.#incoming.next(), silent).catch(
      (thrown: unknown) => {
        throw thrown instanceof BrokerError ? thrown : this.#lost(messageOf(thrown));
      },
    );
    if (next.done) throw this.#lost(`it closed the connection during ${this.#asked}`);
    return next.value;
  }

  #lost(why: string): BrokerError {
    return new BrokerError(
      "INSTRUMENT_ERROR",
      `Cannot talk to the instrument at ${this.#address}: ${why}.`,
      {
        remedy:
          "Check that it is on, that its socket server is enabled, and that no other program holds it.",
      },
    );
  }
}

const shifts: Record<string, number> = { p: -12, n: -9, u: -6, m: -3, k: 3, K: 3, M: 6, G: 9 };

/** Takes a header and a unit too, as in "C1:VDIV 5.00E-01V" and "1.00GSa/s". 9.9E37 is no number. */
export function parseNumber(reply: string): number | undefined {
  const [, digits, prefix = ""] =
    /^(?:[:A-Za-z]\S* )?([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)([pnumkKMG]?)(?:[VsSX]|Sa\/s|pts)?$/.exec(
      reply,
    ) ?? [];
  const value = shifted(Number(digits), shifts[prefix] ?? 0);
  return Math.abs(value) < 9e37 ? value : undefined;
}

/** The word of a reply, in capitals and without any header. */
export const wordOf = (reply: string): string => reply.toUpperCase().split(" ").at(-1) ?? "";
