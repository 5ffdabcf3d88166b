// Writes the pages of docs/ that are derived from the code. With --check, only compares them.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { root } from "./sources.js";

const { check, folder } = parseArgs({
  options: { check: { type: "boolean" }, folder: { type: "string", default: join(root, "docs") } },
}).values;

// From the sources and not from dist/, which may be behind them.
const outfile = join(root, ".cache/docs/pages.mjs");
await build({
  entryPoints: [join(root, "scripts/docs/pages.ts")],
  outfile,
  bundle: true,
  packages: "external",
  format: "esm",
  platform: "node",
  plugins: [
    {
      // A command imports its implementation when it runs, and no command runs here.
      name: "leave-lazy-imports",
      setup: ({ onResolve }) =>
        onResolve({ filter: /^\./ }, ({ kind }) =>
          kind === "dynamic-import" ? { external: true } : undefined,
        ),
    },
  ],
});
/** @type {typeof import("./docs/pages.js")} */
const { pages } = await import(pathToFileURL(outfile).href);

for (const [name, text] of Object.entries(pages)) {
  const file = join(folder, name);
  if (existsSync(file) && readFileSync(file, "utf8") === text) continue;
  if (check) {
    console.error(`${file} is behind the code. Run \`npm run docs\`.`);
    process.exitCode = 1;
  } else {
    writeFileSync(file, text);
    console.log(`Wrote ${file}`);
  }
}
