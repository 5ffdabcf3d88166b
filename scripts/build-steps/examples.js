// The package ships the examples built, so that `scopebus demo` needs no compiler.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { compile } from "../../examples/compile.js";
import { crankshaftCsv } from "../../examples/crankshaft/signal.js";
import { root } from "../sources.js";

/** @param {string} path */
const example = (path) => join(root, "examples", path);

compile(example("battery/src/battery.ts"), example("battery/dist/battery.ajs"));
compile(example("crankshaft/src/misfire.ts"), example("crankshaft/dist/misfire.ajs"));
writeFileSync(example("crankshaft/dist/crankshaft.csv"), crankshaftCsv());
