// Debugs the bundled misfire analyzer from launch to exit, telling each step as it goes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { BrokerError } from "../../protocols/errors.js";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { button } from "../../protocols/model/dialogs.js";
import { baseName } from "../../protocols/text/paths.js";
import type { Client, Stop } from "../client/index.js";

const program = join(packageRoot, "examples/crankshaft/src/misfire.ts");
const dataFile = join(packageRoot, "examples/crankshaft/dist/crankshaft.csv");

export async function runExample(client: Client, print: (line: string) => void): Promise<void> {
  const tell = (operation: string, ...lines: string[]): void =>
    print(lines.map((line, at) => `${(at === 0 ? operation : "").padEnd(23)}${line}`).join("\n"));
  const line =
    readFileSync(program, "utf8")
      .split("\n")
      .findIndex((text) => text.includes("const cylinder =")) + 1;

  print(
    `Debugging ${baseName(program)} over ${baseName(dataFile)}, with a breakpoint on line ${line}.\n`,
  );
  const breakpoints = [{ source: program, lines: [line] }];
  const launched = await client.call("debug_launch", {
    program,
    dataFile,
    breakpoints,
    bench: "local",
  });
  const form = launched.modals?.[0] ?? unexpected(launched, "its settings form");
  const fields = form.controls.flatMap(({ label, text }) => (label ? `${label}: ${text}` : []));
  tell("debug_launch", `The script opens the form "${form.title}".`, ...fields);

  await client.call("ui_modal_click", { hwnd: form.hwnd, controlId: button.ok, bench: "local" });
  tell("ui_modal_click", "OK");
  tell("debug_wait_for_paused", ...describeStop(await client.call("debug_wait_for_paused", {})));
  tell("debug_step_over", ...describeStop(await client.call("debug_step_over", {})));

  const expression = "order[stroke % order.length]";
  const { result } = await client.call("debug_evaluate", { expression });
  tell("debug_evaluate", `${expression} is ${result}: the script blames the wrong cylinder.`);

  await client.call("debug_set_breakpoints", { source: program, lines: [] });
  const end = await client.call("debug_continue", {});
  if (end.reason !== "exited") unexpected(end, "its end");
  tell("debug_continue", "The script has exited.");

  const { report } = await client.call("analyzer_results", {});
  tell("analyzer_results", ...report.trimEnd().split("\n"));
  const { sessionId, lastSeq } = await client.call("session_describe", {});
  print(`\nSession ${sessionId} is in the log, as ${lastSeq} events.`);
}

function describeStop(stop: Stop): string[] {
  const { source, line, name } = stop.frames?.[0] ?? unexpected(stop, "a pause");
  const simple = stop.locals?.filter(({ variablesReference }) => !variablesReference) ?? [];
  const changed = stop.reason === "step" ? simple.filter((local) => local.changed) : simple;
  return [
    `Paused at ${baseName(source)}:${line}, in ${name} (${stop.reason}).`,
    `> ${stop.text?.trim()}`,
    changed.map((local) => `${local.name} = ${local.value}`).join(", "),
  ];
}

function unexpected(stop: Stop, awaited: string): never {
  throw new BrokerError(
    "ENGINE_FAILED",
    `The example did not reach ${awaited}: ${JSON.stringify(stop)}`,
    {
      remedy: "Run `scopebus doctor`.",
    },
  );
}
