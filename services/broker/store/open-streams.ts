import type { Logger } from "../../../protocols/runtime/logger.js";
import { streams } from "../../../protocols/wire/streams.js";
import type { Bus } from "../../../protocols/transport/bus.js";
import {
  checkServerSyncs,
  CURRENT_SERVER,
  isAtLeast,
} from "../../../protocols/transport/server-version.js";
import { checkNoRestoreIsOpen } from "../../../protocols/transport/snapshot.js";
import { Stream } from "../../../protocols/transport/stream.js";
import { checkDiskRoom } from "./disk-room.js";

export interface StoreOptions {
  replicas?: number | undefined;
  /** Of the log, and again of the files. A full store refuses what is new. */
  maxStoreBytes?: number | undefined;
  /** Where nats-server keeps the streams, if that is on this machine. */
  storeFolder?: string;
  logger: Logger;
}

/** The log, the index and the files. */
export async function openStreams(
  core: Bus,
  options: StoreOptions,
): Promise<[Stream, Stream, Stream]> {
  const { replicas = 1, maxStoreBytes: maxBytes, storeFolder } = options;
  checkServer(core.serverVersion, options.logger);
  await checkNoRestoreIsOpen(core);
  const checkRoom = (bytes: number, vital: boolean): void => {
    if (storeFolder !== undefined) checkDiskRoom(storeFolder, bytes, vital);
  };
  return Promise.all([
    Stream.open(core, { ...streams.log, replicas, maxBytes, checkRoom }),
    Stream.open(core, { ...streams.index, replicas, checkRoom: (bytes) => checkRoom(bytes, true) }),
    Stream.open(core, { ...streams.files, replicas, maxBytes, checkRoom }),
  ]);
}

function checkServer(version: string, logger: Logger): void {
  checkServerSyncs(version);
  if (isAtLeast(version, CURRENT_SERVER)) return;
  const remedy = `Upgrade to ${CURRENT_SERVER} or later, which opens the same store.`;
  logger.warn({ version, remedy }, "This nats-server is no longer mended by its makers");
}
