import type { Access, BrokerOptions } from "../broker/index.js";
import { inHome, privateFolder } from "./home.js";
import { readBrokerCredentials } from "./keys.js";
import type { Lifetime } from "./lifetime.js";

export interface BrokerFlags {
  /** In bytes. */
  maxStore?: number;
  /** In bytes. */
  userShare?: number;
  /** In milliseconds. */
  unattended?: number;
  /** In milliseconds. */
  keepFor?: number;
  /** In bytes. */
  keepSize?: number;
}

/** Starts a broker on this home's keys and folder. */
export async function startHomeBroker(
  life: Lifetime,
  options: Pick<BrokerOptions, "url" | "ca" | "logger" | "replicas" | "storeFolder">,
  flags: BrokerFlags,
): Promise<Access> {
  const { startBroker } = await import("../broker/index.js");
  const broker = await startBroker({
    ...options,
    credentials: await readBrokerCredentials(),
    folder: privateFolder(inHome("broker")),
    maxStoreBytes: flags.maxStore,
    userShareBytes: flags.userShare,
    unattendedMs: flags.unattended,
    retention: { maxAgeMs: flags.keepFor, maxBytes: flags.keepSize },
  });
  return life.keep(broker).access;
}
