import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { BrokerError } from "../../../protocols/errors.js";
import { packageRoot } from "../../../protocols/runtime/installation.js";
import { readSettingsFile } from "../../settings-file.js";
import { missingFrom, profileSchema, type Profile } from "./profile.js";

const shipped = join(packageRoot, "native-worker/engines/com/profiles");

/** Loads a profile that we ship by its name, or any other by its path. It may be unfinished. */
export async function loadProfile(nameOrPath: string): Promise<Profile> {
  const ours = join(shipped, `${nameOrPath}.json`);
  const file = existsSync(ours) ? ours : resolve(nameOrPath);
  const profile = await readSettingsFile(file, profileSchema, {
    what: "The COM profile",
    remedy: "`scopebus com probe` drafts one, and docs/com.md describes each key.",
  });
  for (const format of Object.values(profile.formats)) {
    if (format.encoding === "module") format.module = resolve(dirname(file), format.module);
  }
  return profile;
}

export function requireComplete(profile: Profile): void {
  const missing = missingFrom(profile);
  if (missing.length === 0) return;
  const message = `The profile ${profile.name} is not finished. It lacks: ${missing.join("; ")}.`;
  throw new BrokerError("UNSUPPORTED", message, {
    remedy:
      `There are two ways on. Finish the profile: run \`scopebus com probe "${profile.classes.debugger}" --draft FILE\` ` +
      "on the bench, complete the draft, and name it as com.profile in the bench's configuration. " +
      "Or use the vendor's debug adapter through the adapter engine: add it under `adapters`, " +
      "and launch with its name as `engine`. docs/windows.md shows both.",
  });
}
