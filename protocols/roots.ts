import { realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { BrokerError } from "./errors.js";
import { scopebusHome } from "./installation.js";

/** With links followed as far as the path exists, so that a file yet to be made can be judged. */
async function realPlace(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch {
    const parent = dirname(path);
    return parent === path ? path : join(await realPlace(parent), basename(path));
  }
}

function isUnder(folder: string, place: string): boolean {
  const inside = relative(folder, place);
  return inside.split(sep)[0] !== ".." && !isAbsolute(inside);
}

/** The real place of `path`, which must lie under one of `roots`, by any `..` or link. */
export async function underRoots(path: string, roots: readonly string[]): Promise<string> {
  const place = await realPlace(resolve(roots[0] ?? "", path));
  const home = await realPlace(scopebusHome());
  for (const root of roots) {
    const folder = await realPlace(resolve(root));
    // A root often holds our home, as a user's own folder does. Its keys would make a reader admin.
    const isSecret = isUnder(home, place) && isUnder(folder, home);
    if (isUnder(folder, place) && !isSecret) return place;
  }
  throw new BrokerError("FORBIDDEN", `${path} is outside the folders that this server may use.`, {
    remedy: "Send the file with file_put, or start the server with --root for its folder.",
  });
}
