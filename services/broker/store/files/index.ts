import { statfsSync } from "node:fs";
import { limits } from "../../../../protocols/limits.js";
import type { Stream } from "../../../../protocols/transport/stream.js";
import type { Access } from "../../identity/index.js";
import type { StoreOptions } from "../open-streams.js";
import { isOn, type RetentionPolicy } from "../retention/index.js";
import { giveFilesHolders } from "./migrate.js";
import { FileStore } from "./store.js";

export interface FileOptions extends StoreOptions {
  /** The share of the store of each user who is no admin. */
  userShareBytes?: number | undefined;
  /** By default, everything is kept. */
  retention?: RetentionPolicy;
}

type Streams = Record<"log" | "index" | "files", Stream>;

/** So many users with full shares fill a small store. */
const SHARES_IN_A_STORE = 4;

export async function openFileStore(
  streams: Streams,
  access: Access,
  options: FileOptions,
): Promise<FileStore> {
  const shareBytes =
    options.userShareBytes ??
    Math.min(limits.userShareBytes, (await roomBytes(streams, options)) / SHARES_IN_A_STORE);
  const notesEveryStore = isOn(options.retention);
  const store = new FileStore({ ...streams, access, shareBytes, notesEveryStore });
  await giveFilesHolders(store, streams.log, streams.index);
  return store;
}

/** What the store holds and could yet take. */
async function roomBytes(
  { log, files }: Streams,
  { maxStoreBytes, storeFolder }: StoreOptions,
): Promise<number> {
  if (maxStoreBytes !== undefined) return maxStoreBytes;
  const disk = storeFolder === undefined ? undefined : statfsSync(storeFolder);
  if (!disk?.blocks) return Infinity;
  const [ofLog, ofFiles] = await Promise.all([log.usage(), files.usage()]);
  return disk.bavail * disk.bsize + ofLog.bytes + ofFiles.bytes;
}
