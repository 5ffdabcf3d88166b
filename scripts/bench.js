// Runs test/bench/*.bench.ts, or those named, each in a process of its own, and prints a table.
// --peer adds the comparison with another debugger, which it installs. --docs puts the table in
// docs/performance.md.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { runTypeScript } from "./run-typescript.js";
import { root } from "./sources.js";

/** The headline figures come first. */
const LEADING = ["peer", "step", "virtual", "replay", "scale"];
const FIGURES = /(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)/s;

const { values: flags, positionals: named } = parseArgs({
  options: { peer: { type: "boolean" }, docs: { type: "boolean" } },
  allowPositionals: true,
});

const found = readdirSync(join(root, "test/bench")).flatMap(
  (file) => /^(.+)\.bench\.ts$/.exec(file)?.[1] ?? [],
);
const all = [...new Set([...LEADING, ...found])].filter((name) => name !== "peer" || flags.peer);
const unknown = named.find((name) => !all.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark ${unknown}. There are: ${all.join(", ")}; --peer adds peer.`);
  process.exit(2);
}

const withFsync = join(root, ".cache/bin/nats-server-2.10");
if (existsSync(withFsync)) process.env.SCOPEBUS_NATS_SERVER ??= withFsync;

const table = join(root, ".cache/figures.md");
rmSync(table, { force: true });

const machine =
  `Node ${process.version} on ${process.platform}, ${availableParallelism()} cores of ` +
  `${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)} at the start`;
run("heading", `await printHeading(${JSON.stringify(machine)});`);
for (const name of named.length > 0 ? named : all) {
  run(name, `import run from "./test/bench/${name}.bench.ts"; await printFigures("${name}", run);`);
}

if (flags.docs) {
  const page = join(root, "docs/performance.md");
  const figures = `\n${readFileSync(table, "utf8")}\n`;
  writeFileSync(page, readFileSync(page, "utf8").replace(FIGURES, () => figures));
}

/**
 * @param {string} name
 * @param {string} statements
 */
function run(name, statements) {
  const imports = 'import { printFigures, printHeading } from "./test/bench/table.ts";';
  if (!runTypeScript(`bench-${name}`, `${imports} ${statements} process.exit();`)) {
    process.exitCode = 1;
  }
}
