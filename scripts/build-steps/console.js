// Bundles the console's page, so that it ships built and loads nothing from outside.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { licencesOf } from "../licences.js";
import { root } from "../sources.js";

const source = join(root, "services/console/web");
const outdir = join(root, "dist/services/console/web");

const { metafile } = await build({
  entryPoints: ["main.tsx", "styles/main.css", "icon.svg"].map((file) => join(source, file)),
  absWorkingDir: root,
  outdir,
  entryNames: "[name]-[hash]",
  loader: { ".svg": "copy", ".woff2": "file" },
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox126", "safari18"],
  metafile: true,
});

// One import of a schema would triple the page's script.
if (Object.keys(metafile.inputs).some((path) => path.includes("node_modules/zod/"))) {
  throw new Error("The console's page imports zod. Import the protocol's schemas as types only.");
}

/** The page names its files as main.js, main.css and icon.svg; the built ones carry a hash. */
function withBuiltNames(/** @type {string} */ html) {
  const built = Object.keys(metafile.outputs).map((path) => basename(path));
  return html.replace(/(?<=\/assets\/)[\w.]+/g, (name) => {
    const found = built.find((file) => file.replace(/-\w+\./, ".") === name);
    if (!found) throw new Error(`The console's page names ${name}, which was not built.`);
    return found;
  });
}

const page = readFileSync(join(source, "index.html"), "utf8");
writeFileSync(join(outdir, "index.html"), withBuiltNames(page));
writeFileSync(join(outdir, "LICENSES.txt"), licencesOf(metafile));
