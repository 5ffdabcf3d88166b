// npm run chaos -- [--faults 100] [--seed N] [--cluster] [--only "kill broker"]... [--keep FILE]
import { randomInt } from "node:crypto";
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { faults as known } from "./faults.js";
import { runChaos } from "./run.js";

const { values } = parseArgs({
  options: {
    faults: { type: "string", default: "100" },
    seed: { type: "string", default: String(randomInt(1e9)) },
    cluster: { type: "boolean", default: false },
    only: { type: "string", multiple: true },
    keep: { type: "string" },
  },
});
const [seed, faults] = [Number(values.seed), Number(values.faults)];

// A run of no faults would pass, and say nothing.
const unknown = values.only?.find((name) => !Object.hasOwn(known, name));
const mistake =
  (!Number.isInteger(seed) && "--seed takes a whole number.") ||
  (!(Number.isInteger(faults) && faults > 0) && "--faults takes a whole number from 1.") ||
  (unknown !== undefined &&
    `There is no fault "${unknown}". Choose from: ${Object.keys(known).join(", ")}.`);
if (mistake) {
  console.error(mistake);
  process.exit(2);
}

console.log(
  `Seed ${seed}, on ${values.cluster ? "three nodes with two brokers" : "one node with one broker"}`,
);
let injected = 0;
const run = await runChaos({
  ...{ seed, faults, cluster: values.cluster, only: values.only },
  onFault: (name, number) =>
    console.log(`${new Date().toISOString().slice(11, 19)} ${(injected = number)} ${name}`),
});
if (values.keep) writeFileSync(values.keep, JSON.stringify(run));

const { stream, answers } = run.evidence;
for (const violation of run.violations) console.log(violation);
console.log(
  `${injected} faults, ${answers.length} calls, ${stream.length} events, ${run.violations.length} violations`,
);
process.exit(run.violations.length === 0 ? 0 : 1);
