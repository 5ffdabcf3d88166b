// Reading a stream in order, through a consumer that lasts as long as the read.
import { AckPolicy, DeliverPolicy, nanos } from "nats";
import { MiB } from "../limits.js";
import { storeUnavailable } from "./store-errors.js";
import type { StoredMessage, Stream } from "./stream.js";

const BATCH = { first: 16, most: 2000, bytes: 16 * MiB, waitMs: 3_000 };
/** Consumers that may fail in a row. On a cluster, each is on one node and is lost with it. */
const TRIES = 3;
/** Each stream takes all the subjects under one word. */
const WHOLE_STREAM = /^\w+\.>$/;

interface Span {
  filter: string;
  from: number;
  limit: number;
  /** Stop at the consumer's own count of what it has, in place of waiting for more. */
  byCount: boolean;
}

/**
 * A read ends at the last match, not by the consumer's count of what is pending: nats-server 2.9
 * undercounts a wildcard's matches, and on a cluster the consumer's node may be behind. The count
 * serves only where the server names no last match, as it does not once that has been deleted.
 */
export async function* readStream(
  stream: Stream,
  filter: string,
  from: number,
  limit: number,
): AsyncGenerator<StoredMessage> {
  const span = { filter, from: Math.max(1, from), limit };
  for (let end = Infinity, failures = 0; ;) {
    // Asked again after a failure, since what we were waiting for may have been removed.
    const last = await stream.last(filter);
    end = Math.min(end, last?.position ?? end);
    if (span.from > end) return;
    try {
      for await (const message of consume(stream, { ...span, byCount: !last })) {
        if (message.position > end) return;
        yield message;
        if (message.position === end || --span.limit === 0) return;
        span.from = message.position + 1;
        failures = 0;
      }
      return;
    } catch (error) {
      if (++failures === TRIES) throw storeUnavailable(error);
    }
  }
}

/** Messages with none left out; it throws rather than skip. */
async function* consume(
  { name: stream, client, manager }: Stream,
  { filter, from, limit, byCount }: Span,
): AsyncGenerator<StoredMessage> {
  const { name, num_pending: pending } = await manager.consumers.add(stream, {
    ...(!WHOLE_STREAM.test(filter) && { filter_subject: filter }),
    deliver_policy: DeliverPolicy.StartSequence,
    opt_start_seq: from,
    ack_policy: AckPolicy.None,
    mem_storage: true,
    num_replicas: 1,
    inactive_threshold: nanos(30_000),
  });
  const count = byCount ? Math.min(limit, pending) : limit;
  try {
    const consumer = await client.consumers.get(stream, name);
    for (let delivered = 0, batchSize = BATCH.first; delivered < count;) {
      const wanted = {
        max_messages: Math.min(count - delivered, batchSize),
        expires: BATCH.waitMs,
      };
      let largest = -1;
      for await (const { subject, seq, data, info } of await consumer.fetch(wanted)) {
        // With no acknowledgements nothing is sent twice, so a skipped number is a lost message.
        if (info.deliverySequence !== ++delivered) throw new Error("a read lost messages");
        largest = Math.max(largest, data.length);
        yield { subject, position: seq, bytes: data };
      }
      if (largest < 0) throw new Error("a read timed out");
      batchSize = Math.min(BATCH.most, Math.ceil(BATCH.bytes / largest));
    }
  } finally {
    // Left alone it would linger until its inactive threshold.
    manager.consumers.delete(stream, name).catch(() => undefined);
  }
}
