import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

function findRoot(folder: string): string {
  return existsSync(join(folder, "package.json")) ? folder : findRoot(dirname(folder));
}

/** The folder of our package.json, whether this runs from dist/ or, under Jest, from source. */
export const packageRoot = findRoot(dirname(fileURLToPath(import.meta.url)));

export const packageVersion = (
  JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")) as { version: string }
).version;

/** A built file to give to a child process or thread, such as "services/cli/main.js". */
export const builtFile = (path: string): string => join(packageRoot, "dist", path);

/** The folder of all our data: keys, tokens and the store. */
export function scopebusHome(): string {
  const { SCOPEBUS_HOME, LOCALAPPDATA, XDG_DATA_HOME } = process.env;
  if (SCOPEBUS_HOME) return resolve(SCOPEBUS_HOME);
  const under = (set: string | undefined, usual: string): string =>
    join(set !== undefined && set !== "" ? set : join(homedir(), usual), "scopebus");
  if (process.platform === "win32") return under(LOCALAPPDATA, "AppData/Local");
  if (process.platform === "darwin") return under(undefined, "Library/Application Support");
  return under(XDG_DATA_HOME, ".local/share");
}
