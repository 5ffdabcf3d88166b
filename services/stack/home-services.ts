// The services that run on this home's keys and folders, for `up` and `serve` alike.
import type { AuditService } from "../audit/index.js";
import type { Access, BrokerOptions } from "../broker/index.js";
import { inHome, privateFolder } from "./home.js";
import { readBrokerCredentials, readSigningKey, readToken } from "./keys.js";
import type { Lifetime } from "./lifetime.js";

type Link = Pick<BrokerOptions, "url" | "ca" | "logger">;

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

export async function startHomeBroker(
  life: Lifetime,
  options: Link & Pick<BrokerOptions, "replicas" | "storeFolder">,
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

export async function startAudit({ url, ca, logger }: Link): Promise<AuditService> {
  const { AuditService } = await import("../audit/index.js");
  const keys = { token: readToken("audit"), signingKey: readSigningKey() };
  return AuditService.start({ url, ca, logger, ...keys, folder: privateFolder(inHome("audit")) });
}
