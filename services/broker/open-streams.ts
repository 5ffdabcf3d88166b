import { BrokerError } from "../../protocols/errors.js";
import type { Logger } from "../../protocols/logger.js";
import { streams } from "../../protocols/streams.js";
import type { Bus } from "../../protocols/transport/bus.js";
import { Stream } from "../../protocols/transport/stream.js";
import { checkDiskRoom } from "./disk-room.js";

export interface StoreOptions {
  replicas?: number | undefined;
  /** Of the log, and again of the files. A full store refuses what is new. */
  maxStoreBytes?: number | undefined;
  /** Where nats-server keeps the streams, if that is on this machine. */
  storeFolder?: string;
  logger: Logger;
}

const CANNOT_FENCE = /^2\.\d\./;
/** These start the goroutine that sends Raft's messages before the account that it needs is set. */
const MAY_START_MUTE = /^2\.10\.2[3-9]\b/;

/** The log, the index and the files. */
export function openStreams(core: Bus, options: StoreOptions): Promise<[Stream, Stream, Stream]> {
  const { replicas = 1, maxStoreBytes: maxBytes, storeFolder } = options;
  if (replicas > 1) checkForReplicas(core.serverVersion, replicas, options.logger);
  const checkRoom = (bytes: number, vital: boolean): void => {
    if (storeFolder !== undefined) checkDiskRoom(storeFolder, bytes, vital);
  };
  return Promise.all([
    Stream.open(core, { ...streams.log, replicas, maxBytes, checkRoom }),
    Stream.open(core, { ...streams.index, replicas, checkRoom: (bytes) => checkRoom(bytes, true) }),
    Stream.open(core, { ...streams.files, replicas, maxBytes, checkRoom }),
  ]);
}

function checkForReplicas(version: string, replicas: number, logger: Logger): void {
  if (CANNOT_FENCE.test(version)) {
    const message =
      `nats-server ${version} cannot keep ${replicas} replicas safely: before 2.10, ` +
      "two racing writers can both pass the expected-sequence check that fences a former broker.";
    throw new BrokerError("SETUP_FAILED", message, {
      remedy: "Upgrade every node to nats-server 2.10 or later, or run one node with one replica.",
    });
  }
  if (MAY_START_MUTE.test(version)) {
    const remedy = "Upgrade to 2.11 or later, or start each node with GOMAXPROCS=1.";
    logger.warn({ version, remedy }, "A node of this nats-server may start unable to vote");
  }
}
