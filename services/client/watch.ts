import { SerialQueue } from "../../protocols/runtime/async.js";
import { BrokerError } from "../../protocols/errors.js";
import type { Envelope, EventBody } from "../../protocols/events/envelope.js";
import { decode } from "../../protocols/runtime/json.js";
import { timeouts } from "../../protocols/limits.js";
import type { EventPage } from "../../protocols/operations/sessions.js";
import type { Message } from "../../protocols/transport/bus.js";

export type Watched<E extends EventBody> = E & Pick<Envelope, "seq" | "at" | "actor" | "client">;

export interface WatchOptions<E extends EventBody> {
  /** Begin after this seq; 0 gives the whole log. By default only new events are given. */
  after?: number;
  onEvent: (event: Watched<E>) => void;
  /** The broker cannot be reached (with the error), or can again (with none). The watch goes on. */
  onTrouble?: (error?: BrokerError) => void;
}

export interface WatchSource {
  subscribe(handle: (message: Message) => void): () => void;
  renew(): Promise<{ lastSeq: number }>;
  read(cursor: number): Promise<EventPage>;
  onStop(): void;
}

/** Follows one subject of the log. Pushes may be lost, so a gap in `seq` is filled by reading. */
export class Watch<E extends EventBody> {
  readonly #source: WatchSource;
  readonly #options: WatchOptions<E>;
  readonly #queue = new SerialQueue();
  #seq = 0;
  #stopped = false;
  #troubled = false;
  #timer: NodeJS.Timeout | undefined;
  #unsubscribe: (() => void) | undefined;

  constructor(source: WatchSource, options: WatchOptions<E>) {
    this.#source = source;
    this.#options = options;
  }

  async start(): Promise<void> {
    // The first renewal also proves the id, before it is used in a subject.
    const { lastSeq } = await this.#source.renew();
    this.#seq = this.#options.after ?? lastSeq;
    this.#unsubscribe = this.#source.subscribe(({ data }) => {
      void this.#inTurn(() => this.#pushed(decode(data) as Watched<E>));
    });
    await this.#renew();
  }

  /** Resolves once every event stored so far has been given. */
  sync(): Promise<void> {
    return this.#inTurn(async () => this.#readUpTo((await this.#source.renew()).lastSeq));
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    this.#unsubscribe?.();
    this.#source.onStop();
  }

  async #renew(): Promise<void> {
    await this.sync();
    if (!this.#stopped) this.#timer = setTimeout(() => void this.#renew(), timeouts.watchRenewMs);
  }

  async #pushed(event: Watched<E>): Promise<void> {
    await this.#readUpTo(event.seq - 1);
    this.#give(event);
  }

  async #readUpTo(seq: number): Promise<void> {
    while (this.#seq < seq && !this.#stopped) {
      const { events } = await this.#source.read(this.#seq);
      if (events.length === 0) return;
      for (const event of events) this.#give(event as Watched<E>);
    }
  }

  #give(event: Watched<E>): void {
    if (event.seq !== this.#seq + 1 || this.#stopped) return;
    this.#seq = event.seq;
    this.#options.onEvent(event);
  }

  async #inTurn(job: () => Promise<void>): Promise<void> {
    const error = await this.#queue.run(job).then(() => undefined, BrokerError.from);
    if (this.#stopped || (!error && !this.#troubled)) return;
    this.#troubled = error !== undefined;
    this.#options.onTrouble?.(error);
  }
}
