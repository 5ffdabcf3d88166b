// The last release, built from git history into .cache. It runs on this tree's node_modules.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../protocols/runtime/installation.js";
import type { Need } from "../rigs/needs.js";

const COMMIT = "cb38b770bb1c422df166bc4e19daf42627c3b761";
const folder = join(packageRoot, ".cache", `release-${COMMIT}`);

export const releasedCli = join(folder, "dist/services/cli/main.js");
export const releasedLibrary = join(folder, "dist/services/client/index.js");

export const needsRelease: Need = {
  what: `the commit ${COMMIT.slice(0, 7)}`,
  present: spawnSync("git", ["cat-file", "-e", COMMIT], { cwd: packageRoot }).status === 0,
  install: "git fetch --unshallow",
};

export function buildRelease() {
  // The build writes this file last.
  if (existsSync(join(folder, "dist/.built-from"))) return;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const archive = join(folder, "source.tar");
  execFileSync("git", ["archive", "-o", archive, COMMIT, ":!test", ":!docs"], { cwd: packageRoot });
  execFileSync("tar", ["-xf", archive], { cwd: folder });
  execFileSync(process.execPath, ["scripts/build.js"], { cwd: folder });
}
