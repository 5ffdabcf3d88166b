import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./sources.js";

/**
 * The licences of the packages that went into a bundle, which ask to be shipped with it.
 * @param {import("esbuild").Metafile} metafile
 */
export function licencesOf(metafile) {
  const inlined = new Set(
    Object.keys(metafile.inputs).flatMap(
      (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
    ),
  );
  const notices = [...inlined].sort().map((folder) => {
    const files = readdirSync(join(root, folder)).filter((name) =>
      /^(licen[cs]e|notice)/i.test(name),
    );
    const texts = files.map((name) => readFileSync(join(root, folder, name), "utf8"));
    return [`== ${folder.replace(/^.*node_modules\//, "")}`, ...texts].join("\n\n");
  });
  return notices.join("\n\n");
}
