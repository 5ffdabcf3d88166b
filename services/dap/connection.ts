import type { Readable, Writable } from "node:stream";
import { DebugSession, OutputEvent, Response } from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { z } from "zod";
import { deferred, SerialQueue } from "../../protocols/runtime/async.js";
import { DapDecoder, encodeDap } from "../../protocols/wire/dap-framing.js";
import { BrokerError, cancelled } from "../../protocols/errors.js";
import { limits } from "../../protocols/limits.js";
import type { Logger } from "../../protocols/runtime/logger.js";
import { DapRequestHandlers, type EditorAccess } from "./request-handlers.js";
import type { Channel } from "./editor.js";
import { explain, failureOf } from "./failure.js";
import { commandNamed, parseArguments, type Request } from "./requests.js";

/** How long an editor has to read our last messages. */
const GOODBYE_MS = 1_000;

const request = z.object({ type: z.literal("request"), seq: z.int(), command: z.string() });

export interface ConnectionOptions extends EditorAccess {
  input: Readable;
  output: Writable;
  logger: Logger;
}

/**
 * One editor's bytes, requests and their order. The library's own reader and dispatcher are
 * not used: they hold a body of any size, refuse URI paths, and answer what is not implemented.
 */
export class EditorConnection extends DebugSession implements Channel {
  /** Resolves once the editor has gone and holds nothing any longer. */
  readonly closed: Promise<void>;
  readonly #options: ConnectionOptions;
  readonly #handlers: DapRequestHandlers;
  readonly #turns = new SerialQueue();
  readonly #open = new Set<{ seq: number; abort: AbortController }>();
  readonly #closing = deferred();
  #isClosed = false;

  constructor(options: ConnectionOptions) {
    super();
    this.#options = options;
    this.#handlers = new DapRequestHandlers(this, options, (seq) => this.#cancel(seq));
    this.closed = this.#closing.promise
      .then(() => this.#turns.run(() => this.#handlers.close()))
      .catch((error: unknown) => this.#log(error));

    const { input, output } = options;
    const decoder = new DapDecoder(limits.callBytes);
    this.onDidSendMessage((message) => this.#write(message));
    input.on("data", (chunk: Buffer) => this.#read(decoder, chunk));
    for (const end of ["end", "close", "error"]) input.on(end, () => this.close());
    output.on("error", () => this.close());
  }

  get isBehind(): boolean {
    return this.#options.output.writableLength > limits.editorBehindBytes;
  }

  inTurn(job: () => void | Promise<void>): void {
    this.#turns.run(job).catch((error: unknown) => this.#log(error));
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    for (const { abort } of this.#open) abort.abort();
    const { output } = this.#options;
    output.end();
    setTimeout(() => output.destroy(), GOODBYE_MS).unref();
    this.#closing.resolve();
  }

  protected override dispatchRequest(message: DebugProtocol.Request): void {
    void this.#answer(message);
  }

  #read(decoder: DapDecoder, chunk: Buffer): void {
    if (this.#isClosed) return;
    try {
      for (const message of decoder.push(chunk)) {
        // We ask nothing of an editor, so any message that is not a request is ignored.
        if (request.safeParse(message).success && !this.#isClosed) {
          this.handleMessage(message as unknown as DebugProtocol.Request);
        }
      }
    } catch (error) {
      this.sendEvent(new OutputEvent(`${explain(BrokerError.from(error))}\n`, "important"));
      this.close();
    }
  }

  #write(message: object): void {
    if (this.#isClosed) return;
    const { output, logger } = this.#options;
    if (output.writableLength <= limits.editorUnreadBytes)
      return void output.write(encodeDap(message));
    logger.warn({}, "Closing the connection of an editor that does not read");
    this.close();
  }

  async #answer(message: DebugProtocol.Request): Promise<void> {
    const open = { seq: message.seq, abort: new AbortController() };
    const { signal } = open.abort;
    const answered = deferred();
    const takeTurn = async (): Promise<void> => {
      const begun = deferred();
      this.inTurn(() => (begun.resolve(), answered.promise));
      await begun.promise;
      if (signal.aborted) throw cancelled();
    };

    const response = new Response(message);
    this.#open.add(open);
    try {
      Object.assign(response, { body: await this.#handle(message, { signal, takeTurn }) });
    } catch (thrown) {
      const error = signal.aborted ? cancelled() : BrokerError.from(thrown);
      if (error.code === "INTERNAL") this.#log(error);
      Object.assign(response, failureOf(message.command, error));
    }
    this.#open.delete(open);
    this.sendResponse(response);
    answered.resolve();
  }

  #handle(message: DebugProtocol.Request, context: Request): unknown {
    if (this.#open.size > limits.editorOpenRequests) {
      throw new BrokerError(
        "RATE_LIMITED",
        `${limits.editorOpenRequests} requests are still unanswered.`,
        {
          remedy: "Wait for their answers.",
        },
      );
    }
    const command = commandNamed(message.command);
    return this.#handlers.handle(command, parseArguments(command, message.arguments), context);
  }

  #cancel(requestSeq: number | undefined): void {
    for (const { seq, abort } of this.#open) if (seq === requestSeq) abort.abort();
  }

  #log(err: unknown): void {
    this.#options.logger.warn({ err }, "A DAP connection met an error");
  }
}
