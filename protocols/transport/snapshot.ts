// JetStream's own snapshots of a stream, which keep every message's position.
import { createInbox, Empty, type JetStreamManager } from "nats";
import { BrokerError } from "../errors.js";
import { decode, encode } from "../runtime/json.js";
import { KiB } from "../limits.js";
import type { Bus } from "./bus.js";
import { guarded } from "./store-errors.js";

export const SNAPSHOT_CHUNK_BYTES = 128 * KiB;
const CHUNK_TIMEOUT_MS = 30_000;
/** Before it answers a chunk, the server may sync each event in it, or check the whole stream. */
const RESTORE_TIMEOUT_MS = 30 * 60_000;

/** What the server must be told again to restore a snapshot. */
export interface SnapshotHead {
  config: Record<string, unknown>;
  state: Record<string, unknown>;
}

async function ask<T>(
  bus: Bus,
  subject: string,
  body: Uint8Array,
  timeout = CHUNK_TIMEOUT_MS,
): Promise<T> {
  const data = await bus.request(subject, body, timeout);
  const reply = (data.length === 0 ? {} : decode(data)) as T & { error?: { description: string } };
  if (reply.error) throw new Error(reply.error.description);
  return reply;
}

/** Hands each chunk of a stream's snapshot to `write`. Consumers are left out. */
export function takeSnapshot(
  bus: Bus,
  stream: string,
  write: (chunk: Uint8Array) => Promise<unknown>,
): Promise<SnapshotHead> {
  return guarded(async () => {
    const inbox = createInbox();
    const chunks = bus.connection.subscribe(inbox);
    const silence = setTimeout(() => chunks.unsubscribe(), CHUNK_TIMEOUT_MS);
    try {
      const request = {
        deliver_subject: inbox,
        no_consumers: true,
        chunk_size: SNAPSHOT_CHUNK_BYTES,
      };
      const subject = `$JS.API.STREAM.SNAPSHOT.${stream}`;
      const { config, state } = await ask<SnapshotHead>(bus, subject, encode(request));
      for await (const chunk of chunks) {
        const status = chunk.headers?.code ?? 0;
        if (status >= 300) throw new Error(chunk.headers?.description ?? `status ${status}`);
        if (chunk.data.length === 0) return { config, state };
        await write(chunk.data);
        silence.refresh();
        // The server sends more only as what it has sent is acknowledged.
        chunk.respond();
      }
      throw new Error(`the snapshot of ${stream} stopped short`);
    } finally {
      clearTimeout(silence);
      chunks.unsubscribe();
    }
  });
}

/**
 * An empty stream that marks a server while a restore fills it. The server restores one stream at
 * a time, and keeps the part of one that it was sent, so the streams cannot say if they are whole.
 */
const RESTORE_MARK = "RESTORING";

const managerOf = ({ connection }: Bus): Promise<JetStreamManager> =>
  connection.jetstreamManager({ checkAPI: false });

const streamsOn = async (bus: Bus): Promise<string[]> =>
  (await managerOf(bus)).streams.names().next();

/** Marks the server. Any of `streams` that it has must be an unfinished restore's, and are removed. */
export function beginRestore(bus: Bus, streams: string[]): Promise<void> {
  return guarded(async () => {
    const [manager, present] = await Promise.all([managerOf(bus), streamsOn(bus)]);
    const inTheWay = streams.filter((name) => present.includes(name));
    if (present.includes(RESTORE_MARK)) {
      for (const name of inTheWay) await manager.streams.delete(name);
    } else if (inTheWay.length > 0) {
      throw new BrokerError(
        "SETUP_FAILED",
        "nats-server has a store, and a restore replaces nothing.",
        {
          remedy: "Start it on an empty store folder, and restore before any broker starts.",
        },
      );
    } else await manager.streams.add({ name: RESTORE_MARK });
  });
}

export function finishRestore(bus: Bus): Promise<void> {
  return guarded(async () => {
    const manager = await managerOf(bus);
    if ((await streamsOn(bus)).includes(RESTORE_MARK)) await manager.streams.delete(RESTORE_MARK);
  });
}

export async function checkNoRestoreIsOpen(bus: Bus): Promise<void> {
  if (!(await guarded(() => streamsOn(bus))).includes(RESTORE_MARK)) return;
  throw new BrokerError("SETUP_FAILED", "A restore into this nats-server has not finished.", {
    remedy: "Unless it still runs, run `scopebus restore --url` again: it begins afresh.",
  });
}

/** The stream must not exist. */
export function restoreSnapshot(
  bus: Bus,
  stream: string,
  head: SnapshotHead,
  chunks: AsyncIterable<Uint8Array>,
): Promise<void> {
  return guarded(async () => {
    const subject = `$JS.API.STREAM.RESTORE.${stream}`;
    const to = await ask<{ deliver_subject: string }>(bus, subject, encode(head));
    const send = (chunk: Uint8Array): Promise<unknown> =>
      ask(bus, to.deliver_subject, chunk, RESTORE_TIMEOUT_MS);
    for await (const chunk of chunks) await send(chunk);
    await send(Empty);
  });
}
