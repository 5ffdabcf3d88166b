import { statfsSync } from "node:fs";
import { formatBytes, MiB } from "../../../protocols/limits.js";
import { StoreFull } from "../../../protocols/transport/quota.js";

/** The difference is for revoking tokens, for retention, and for the audit copy to catch up. */
const KEPT_FREE = { usually: 64 * MiB, always: 1 * MiB };

/**
 * Throws StoreFull rather than let a write meet a full disk, after which nats-server takes no more
 * writes to that stream until it is restarted.
 */
export function checkDiskRoom(folder: string, bytes: number, vital: boolean): void {
  const { blocks, bavail, bsize } = statfsSync(folder);
  const freeBytes = bavail * bsize;
  // Some file systems give no sizes.
  if (blocks === 0 || freeBytes - bytes >= (vital ? KEPT_FREE.always : KEPT_FREE.usually)) return;
  throw new StoreFull(
    `its disk has ${formatBytes(freeBytes)} free, and ${formatBytes(KEPT_FREE.usually)} must stay so`,
    "Make room on the server's disk, or give `scopebus up` --keep-for or --keep-size.",
  );
}
