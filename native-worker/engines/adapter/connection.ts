import type { Readable, Writable } from "node:stream";
import { ZodError } from "zod";
import { deferred, type Deferred } from "../../../protocols/runtime/async.js";
import { DapDecoder, encodeDap } from "../../../protocols/wire/dap-framing.js";
import { BrokerError, messageOf, type ErrorCode } from "../../../protocols/errors.js";
import { describeIssues } from "../../../protocols/runtime/json.js";
import { limits, MiB } from "../../../protocols/limits.js";
import { clip } from "../../../protocols/text/phrases.js";
import { message, refusalOf, replies, type Message, type Reply } from "./messages.js";

/** An adapter that cannot page sends a large array in one message. */
const MESSAGE_BYTES = 64 * MiB;
const BUSY_MS = 1000;

export interface Channel {
  input: Readable;
  output: Writable;
}

export interface Peer {
  onEvent(event: string, body: unknown): void;
  onRequest(command: string, args: unknown): Promise<unknown>;
  /** Called at most once, and to be followed by `close`. `why` completes "The adapter ...". */
  onLost(why: string): void;
  trace?: (direction: "sent" | "received", message: object) => void;
}

export interface RequestOptions {
  timeoutMs?: number;
  /** The program decides how long this takes, so that being late is no sign of a hung adapter. */
  mayBeSlow?: boolean;
  /** The code of the error if the adapter refuses. */
  refusal?: ErrorCode;
}

const remedies: Partial<Record<ErrorCode, string>> = {
  SCRIPT_ERROR: "Correct the expression. It is in the language of the program.",
  ENGINE_FAILED: "Check the arguments against the adapter's own documentation.",
};

/** Requests, answers and events on one DAP channel. */
export class AdapterConnection {
  /** Whether a late request may be withdrawn with `cancel`. */
  cancels = false;
  readonly #channel: Channel;
  readonly #peer: Peer;
  readonly #timeoutMs: number;
  readonly #decoder = new DapDecoder(MESSAGE_BYTES);
  readonly #pending = new Map<number, Deferred<Message<"response">>>();
  readonly #overdue = new Set<number>();
  #seq = 0;
  #held = false;
  #lost = false;
  #closedBy: BrokerError | undefined;

  constructor(channel: Channel, peer: Peer, timeoutMs: number) {
    this.#channel = channel;
    this.#peer = peer;
    this.#timeoutMs = timeoutMs;
    channel.input.on("data", (chunk: Buffer) => this.#read(chunk));
    channel.input.on("close", () => this.#lose("closed its connection"));
    // A broken pipe or socket also closes the input, after what was still to be read.
    for (const stream of [channel.input, channel.output]) stream.on("error", () => undefined);
  }

  get open(): boolean {
    return this.#closedBy === undefined;
  }

  /** Gives the body of the answer, as it came. */
  async send(command: string, args: unknown, options: RequestOptions = {}): Promise<unknown> {
    if (this.#closedBy) throw this.#closedBy;
    // Behind a request that is still at work, the usual wait would only delay the same news.
    const usualMs = options.mayBeSlow && this.#overdue.size > 0 ? BUSY_MS : this.#timeoutMs;
    const { timeoutMs = usualMs, refusal = "ENGINE_FAILED" } = options;
    const answer = deferred<Message<"response">>();
    const seq = this.#write({ type: "request", command, arguments: args });
    this.#pending.set(seq, answer);
    this.#flow();
    const timer = setTimeout(() => {
      const why = `did not answer ${command} within ${timeoutMs} ms`;
      if (options.mayBeSlow) this.#giveUp(seq, why);
      else this.#lose(why);
    }, timeoutMs);

    const response = await answer.promise.finally(() => {
      clearTimeout(timer);
      this.#pending.delete(seq);
      this.#flow();
    });
    if (response.success) return response.body;
    const reason = clip(refusalOf(response), limits.valueChars);
    const text = refusal === "SCRIPT_ERROR" ? reason : `The adapter refused ${command}: ${reason}`;
    throw new BrokerError(refusal, text, { remedy: remedies[refusal] ?? "Check the arguments." });
  }

  /** Gives the body of the answer, checked. */
  async ask<C extends keyof typeof replies>(
    command: C,
    args: object,
    options?: RequestOptions,
  ): Promise<Reply<C>> {
    const body = replies[command].safeParse((await this.send(command, args, options)) ?? {});
    if (body.success) return body.data as Reply<C>;
    const why = `answered ${command} wrongly (${describeIssues(body.error)})`;
    this.#lose(why);
    throw new BrokerError("ENGINE_FAILED", `The adapter ${why}.`, { remedy: "Launch again." });
  }

  /** While held, nothing is read unless an answer is due, so the adapter's output backs up. */
  hold(held: boolean): void {
    this.#held = held;
    this.#flow();
  }

  /** Fails what is waiting, and all later requests, with `reason`. */
  close(reason: BrokerError): void {
    this.#closedBy ??= reason;
    for (const answer of this.#pending.values()) answer.reject(this.#closedBy);
    this.#channel.output.end();
    this.#channel.input.destroy();
  }

  #flow(): void {
    if (this.#held && this.#pending.size === 0) this.#channel.input.pause();
    else this.#channel.input.resume();
  }

  #giveUp(requestId: number, why: string): void {
    this.#overdue.add(requestId);
    if (this.cancels) this.#write({ type: "request", command: "cancel", arguments: { requestId } });
    const remedy = "It may still be at work. Allow more time, or ask for less.";
    const error = new BrokerError("TIMEOUT", `The adapter ${why}.`, { remedy });
    this.#pending.get(requestId)?.reject(error);
  }

  #lose(why: string): void {
    if (this.#lost || !this.open) return;
    this.#lost = true;
    this.#peer.onLost(why);
  }

  #write(fields: object): number {
    const sent = { seq: ++this.#seq, ...fields };
    this.#peer.trace?.("sent", sent);
    this.#channel.output.write(encodeDap(sent));
    return sent.seq;
  }

  #read(chunk: Buffer): void {
    if (this.#lost) return;
    try {
      for (const received of this.#decoder.push(chunk)) {
        this.#peer.trace?.("received", received);
        this.#receive(message.parse(received));
      }
    } catch (error) {
      const what = error instanceof ZodError ? describeIssues(error) : messageOf(error);
      this.#lose(`sent something that is not DAP (${what})`);
    }
  }

  #receive(received: Message): void {
    if (received.type === "event") return this.#peer.onEvent(received.event, received.body ?? {});
    if (received.type === "request") return void this.#answer(received);
    this.#overdue.delete(received.request_seq);
    this.#pending.get(received.request_seq)?.resolve(received);
  }

  async #answer({ seq, command, arguments: args }: Message<"request">): Promise<void> {
    const outcome = await this.#peer.onRequest(command, args).then(
      (body) => ({ success: true, body }),
      (error: unknown) => ({ success: false, message: messageOf(error) }),
    );
    if (this.open) this.#write({ type: "response", request_seq: seq, command, ...outcome });
  }
}
