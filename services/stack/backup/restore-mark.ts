// A restore fills several folders, which may be on several disks, so no one rename can commit it.
// It marks the home before its first write, and removing the mark is the commit.
import { existsSync } from "node:fs";
import { BrokerError } from "../../../protocols/errors.js";
import { inHome, scopebusHome } from "../home.js";

export const restoreMark = (): string => inHome("restoring");

/** Half a lab must not be taken for a whole one. */
export function checkNotHalfRestored(): void {
  if (!existsSync(restoreMark())) return;
  throw new BrokerError("SETUP_FAILED", `A restore into ${scopebusHome()} has not finished.`, {
    remedy: "Unless it still runs, run `scopebus restore` again: it begins afresh.",
  });
}
