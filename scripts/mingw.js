// Cross-compiles for 64-bit Windows, keeping each object by the hash of what it was made from.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { root } from "./sources.js";

const cache = join(root, ".cache/mingw");

/** Debian has a second compiler under the plain name, which lacks std::thread. */
export const compiler = ["x86_64-w64-mingw32-g++-posix", "x86_64-w64-mingw32-g++"].find(
  (name) => spawnSync(name, ["--version"]).status === 0,
);

/**
 * Runs a tool unless its product is in the cache already.
 * @param {string} name The product's file name.
 * @param {string[]} inputs Every file that it depends on.
 * @param {(output: string) => string[]} command
 * @returns {string} Where the product is.
 */
export function make(name, inputs, command) {
  // Without folders, so that another checkout can share the cache.
  const hash = createHash("sha256").update(
    command("")
      .map((arg) => basename(arg))
      .join("\0"),
  );
  for (const input of inputs) hash.update(readFileSync(input));
  const product = join(cache, `${hash.digest("hex").slice(0, 16)}-${name}`);
  if (existsSync(product)) return product;

  // Made under another name, so that a build beside this one never sees half a file.
  const partial = join(cache, `${process.pid}-${name}`);
  mkdirSync(cache, { recursive: true });
  execFileSync("nice", command(partial), { stdio: ["ignore", 2, 2] });
  renameSync(partial, product);
  return product;
}

/** @type {(file: string) => string[]} The file, and those of ours that it includes. */
const withHeaders = (file) => [
  file,
  ...[...readFileSync(file, "utf8").matchAll(/^#include "(.+)"/gm)].flatMap(([, header = ""]) =>
    withHeaders(join(dirname(file), header)),
  ),
];

/** @type {(source: string, flags: string[], dependencies?: string[]) => string} */
export const compile = (source, flags, dependencies = []) =>
  make("object.o", [...withHeaders(source), ...dependencies], (output) => [
    String(compiler),
    ...["-std=c++17", "-O1", "-Wall", "-Wextra", ...flags, "-c", source, "-o", output],
  ]);

/** @type {(name: string, objects: string[], flags: string[]) => string} */
export const link = (name, objects, flags) =>
  make(name, objects, (output) => [
    String(compiler),
    ...[...objects, "-static", "-s", ...flags, "-o", output],
  ]);
