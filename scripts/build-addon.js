// Cross-builds the Windows addon from the sources and settings of its binding.gyp.
// `npm pack` and the Windows tests run this; building and installing never do.
import { copyFileSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { compile, compiler, link, make } from "./mingw.js";
import { root } from "./sources.js";

if (!compiler) {
  console.error(
    "MinGW is missing (Debian: g++-mingw-w64-x86-64-posix): no Windows addon is built.",
  );
  process.exit(process.argv.includes("--if-possible") ? 0 : 1);
}

const addon = join(root, "native-worker/addon");
/** @type {{ sources: string[], defines: string[], libraries: string[] }} */
const target = JSON.parse(readFileSync(join(addon, "binding.gyp"), "utf8")).targets[0];

const { resolve } = createRequire(import.meta.url);
const nodeApi = dirname(resolve("node-api-headers"));
const addonApi = dirname(resolve("node-addon-api"));

const sources = target.sources.map((source) => join(addon, source));
const libraries = [addonApi, nodeApi].map((folder) => join(folder, "package.json"));
const flags = [
  ...target.defines.map((name) => `-D${name}`),
  ...["-isystem", addonApi, "-isystem", join(nodeApi, "include")],
];

// version.cc holds the build's time, so any change makes it again.
const objects = sources.map((source) =>
  compile(source, flags, source.endsWith("version.cc") ? sources : libraries),
);

const exported = join(nodeApi, "def/node_api.def");
const imports = make("node.a", [exported], (output) => [
  "x86_64-w64-mingw32-dlltool",
  ...["-d", exported, "-D", "node.exe", "-l", output],
]);
const built = link("scopebus.node", [...objects, imports], ["-shared", ...target.libraries]);

// Put in place by renaming, since a running worker may have the old one mapped.
const shipped = join(addon, "prebuilt/win32-x64.node");
mkdirSync(dirname(shipped), { recursive: true });
copyFileSync(built, `${shipped}.${process.pid}.node`);
renameSync(`${shipped}.${process.pid}.node`, shipped);
