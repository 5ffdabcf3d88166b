// Runs test/bench/*.bench.ts, or those named, each in a process of its own, and prints a table.
import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { runTypeScript } from "./run-typescript.js";
import { root } from "./sources.js";

const folder = join(root, "test/bench");
const all = readdirSync(folder).flatMap((file) => /^(.+)\.bench\.ts$/.exec(file)?.[1] ?? []);
const named = process.argv.slice(2).filter((arg) => !arg.startsWith("-"));

console.log(`Node ${process.version}, ${process.platform}, ${availableParallelism()} cores\n`);
console.log("| Work | Measured | Target | |\n|---|---|---|---|");

for (const name of named.length > 0 ? named : all) {
  const program = `
    import run from "./test/bench/${name}.bench.ts";
    await run((f) => console.log(["", f.work, f.measured, f.target, f.met ? "met" : "MISSED", ""].join(" | ").trim()));
    process.exit();`;
  if (!runTypeScript(`bench-${name}`, program)) process.exitCode = 1;
}
