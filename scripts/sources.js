// What a build is made from. Runs before anything is installed, so it imports only Node.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const buildStamp = join(root, "dist/.built-from");

const folders = ["protocols", "statecharts", "services", "native-worker", "examples", "scripts"];

/** @returns {string[]} Paths from the root, with forward slashes. */
export function sourceFiles() {
  return folders
    .filter((folder) => existsSync(join(root, folder)))
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)).replaceAll("\\", "/"))
    .filter((file) => !/\/(dist|node_modules|build|prebuilt)\//.test(file))
    .sort();
}

/** @param {string[]} files */
export function digest(files) {
  const hash = createHash("sha256");
  for (const file of files) hash.update(file).update(readFileSync(join(root, file)));
  return hash.digest("hex");
}

export const sourceDigest = () => digest(["package.json", ...sourceFiles()]);
