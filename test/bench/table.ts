// The table of figures, on standard output and in .cache/figures.md.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { findNatsServer } from "../../services/stack/nats/locate.js";
import type { Benchmark } from "./harness.js";

function print(text: string) {
  console.log(text);
  appendFileSync(join(packageRoot, ".cache/figures.md"), `${text}\n`);
}

const printRow = (...cells: string[]) => print(`| ${cells.join(" | ")} |`);

export async function printHeading(machine: string) {
  const { version } = (await findNatsServer()) ?? {};
  if (!version) throw new Error("There is no nats-server. `scopebus doctor` says how to get one.");
  print(`${machine}; nats-server ${version}.\n`);
  printRow("Benchmark", "Work", "Measured", "Target", "Result");
  printRow(...Array(5).fill("---"));
}

/** A benchmark that breaks gets a row too, so that the table cannot look whole without it. */
export async function printFigures(name: string, benchmark: Benchmark) {
  try {
    await benchmark(({ work, measured, target, met }) =>
      printRow(name, work, measured, target, met ? "met" : "**missed**"),
    );
  } catch (error) {
    printRow(name, "It did not finish", String(error).split("\n")[0], "", "**failed**");
    throw error;
  }
}
