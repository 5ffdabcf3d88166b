import { AckPolicy, DeliverPolicy, nanos, type ConsumerInfo, type JsMsg } from "nats";
import { apiCode, guarded } from "./store-errors.js";
import type { StoredMessage, Stream } from "./stream.js";

const CONSUMER_NOT_FOUND = 10014;
const FETCH_MS = 5_000;

export interface Progress {
  /** Every message up to this position has been acknowledged. */
  acked: number;
  /** The last position that has been handed out. */
  delivered: number;
  /** How many have been handed out, in all. */
  deliveries: number;
  /** Handed out, and not acknowledged. */
  unacked: number;
  /** Not handed out yet. */
  pending: number;
}

export interface Batch {
  messages: StoredMessage[];
  /** Acknowledges them all, and resolves when the server has taken that in. */
  ack(): Promise<void>;
}

function progressOf(info: ConsumerInfo): Progress {
  // A consumer that has delivered nothing reports its place differently from version to version.
  const start = (info.config.opt_start_seq ?? 1) - 1;
  const used = info.delivered.consumer_seq > 0;
  return {
    acked: info.ack_floor.consumer_seq > 0 ? info.ack_floor.stream_seq : start,
    delivered: used ? info.delivered.stream_seq : start,
    deliveries: info.delivered.consumer_seq,
    unacked: info.num_ack_pending,
    pending: info.num_pending,
  };
}

/** A named reader of a whole stream, whose place the server keeps. */
export class Durable {
  readonly #stream: Stream;
  readonly #name: string;

  constructor(stream: Stream, name: string) {
    this.#stream = stream;
    this.#name = name;
  }

  /** Undefined if there is no such consumer. */
  progress(): Promise<Progress | undefined> {
    const { manager, name } = this.#stream;
    return guarded(() =>
      manager.consumers.info(name, this.#name).then(progressOf, (error: unknown) => {
        if (apiCode(error) === CONSUMER_NOT_FOUND) return undefined;
        throw error;
      }),
    );
  }

  async remove(): Promise<void> {
    await guarded(() => this.#stream.manager.consumers.delete(this.#stream.name, this.#name));
  }

  /** Makes the consumer anew, to go on after `position`. */
  async restartAfter(position: number): Promise<Progress> {
    const { manager, name } = this.#stream;
    if (await this.progress()) await this.remove();
    const config = {
      durable_name: this.#name,
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: position + 1,
      ack_policy: AckPolicy.All,
      ack_wait: nanos(60_000),
      max_ack_pending: -1,
    };
    return progressOf(await guarded(() => manager.consumers.add(name, config)));
  }

  /** Up to `count` messages that follow `from` with none left out; it throws rather than skip. */
  fetch(from: Progress, count: number): Promise<Batch> {
    return guarded(async () => {
      const consumer = await this.#stream.client.consumers.get(this.#stream.name, this.#name);
      const wanted = { max_messages: Math.min(count, from.pending), expires: FETCH_MS };
      const received: JsMsg[] = [];
      for await (const message of await consumer.fetch(wanted)) received.push(message);
      const inOrder = ({ info }: JsMsg, index: number): boolean =>
        info.deliverySequence === from.deliveries + index + 1 && !info.redelivered;
      if (!received.every(inOrder)) throw new Error("a read lost messages");
      return {
        messages: received.map(({ subject, seq, data }) => ({
          subject,
          position: seq,
          bytes: data,
        })),
        ack: () => guarded(async () => void (await received.at(-1)?.ackAck())),
      };
    });
  }
}
