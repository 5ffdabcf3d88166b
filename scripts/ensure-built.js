// Lets `npm start` and `npm test` be the only command in a fresh clone.
import { execSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildStamp, digest, root, sourceDigest } from "./sources.js";

/** @type {(stamp: string, value: string) => boolean} */
const holds = (stamp, value) => existsSync(stamp) && readFileSync(stamp, "utf8") === value;

/** @param {string} command */
const run = (command) => execSync(command, { cwd: root, stdio: ["ignore", 2, 2] });

const installStamp = join(root, "node_modules/.installed-from");
const lock = digest(["package-lock.json"]);
if (!holds(installStamp, lock)) {
  run("npm ci --include=dev --ignore-scripts --no-audit --no-fund");
  writeFileSync(installStamp, lock);
}
if (!holds(buildStamp, sourceDigest())) run("node scripts/build.js");
