import { statSync } from "node:fs";
import { resolve } from "node:path";
import { BrokerError } from "../../protocols/errors.js";

/** The folders that --root named, made absolute. */
export function checkRoots(folders: readonly string[]): string[] {
  return folders.map((folder) => {
    if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return resolve(folder);
    throw new BrokerError("BAD_FILE", `The root ${folder} is not a folder.`, {
      remedy: "Give --root a folder that exists.",
    });
  });
}
