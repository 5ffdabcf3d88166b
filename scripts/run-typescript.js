import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { root } from "./sources.js";

/**
 * Runs a program that imports from test/, which Node 20 cannot load itself, with our arguments.
 * @param {string} name
 * @param {string} contents
 * @returns {boolean} Whether it succeeded.
 */
export function runTypeScript(name, contents) {
  const outfile = join(root, ".cache/programs", `${name}.mjs`);
  const stdin = { contents, resolveDir: root };
  buildSync({
    stdin,
    outfile,
    bundle: true,
    packages: "external",
    format: "esm",
    platform: "node",
  });
  const args = [outfile, ...process.argv.slice(2)];
  return spawnSync(process.execPath, args, { stdio: "inherit" }).status === 0;
}
