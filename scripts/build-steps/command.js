// Replaces the `scopebus` command with a bundle. Node spends most of a start on finding and
// reading hundreds of modules; as a few chunks they load much sooner. Each
// `await import()` stays a chunk of its own, and the rest of dist/ stays file for file.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { licencesOf } from "../licences.js";
import { root } from "../sources.js";

/** What every start loads. Other packages stay where npm put them: some read files of their own. */
const INLINED =
  /^(zod|nats|xstate|commander|pino|jsonc-parser|@nats-io|@modelcontextprotocol)(\/|$)/;

const outdir = join(root, "dist/services/cli");

/** @type {import("esbuild").Plugin} */
const leaveOtherPackages = {
  name: "leave-other-packages",
  setup(bundler) {
    bundler.onResolve({ filter: /^[@a-z]/ }, ({ path, importer, kind }) => {
      const isOurs = kind !== "entry-point" && importer.endsWith(".ts");
      return isOurs && !INLINED.test(path) ? { external: true } : undefined;
    });
  },
};

/**
 * Half of zod is its messages in other languages, which we never choose.
 * @type {import("esbuild").Plugin}
 */
const englishOnly = {
  name: "english-only",
  setup(bundler) {
    const contents = 'export { default as en } from "./en.js";';
    bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents }));
  },
};

const { metafile } = await build({
  entryPoints: ["services/cli/main.ts"],
  absWorkingDir: root,
  outdir,
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  plugins: [leaveOtherPackages, englishOnly],
  // For the packages that are CommonJS.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  metafile: true,
});

writeFileSync(join(outdir, "chunks/LICENSES.txt"), licencesOf(metafile));
