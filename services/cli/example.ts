// Runs the bundled misfire analyzer, and traces a wrong figure in its report back to its cause.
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

  print(`Running ${baseName(program)} over ${baseName(dataFile)}, with no breakpoint.\n`);
  const launch = { program, dataFile, stopOnEntry: false, bench: "local" };
  const launched = await client.call("debug_launch", launch);
  const form = launched.modals?.[0] ?? unexpected(launched, "its settings form");
  const fields = form.controls.flatMap(({ label, text }) => (label ? `${label}: ${text}` : []));
  tell("debug_launch", `The script opens the form "${form.title}".`, ...fields);

  await client.call("ui_modal_click", { hwnd: form.hwnd, controlId: button.ok, bench: "local" });
  tell("ui_modal_click", "OK");
  const end = await client.call("debug_wait_for_paused", {});
  if (end.reason !== "exited") unexpected(end, "its end");
  tell("debug_wait_for_paused", `The script has exited, after ${end.point} statements.`);
  const { report } = await client.call("analyzer_results", {});
  tell("analyzer_results", ...report.trimEnd().split("\n"));
  const { sessionId, lastSeq } = await client.call("session_describe", {});

  print("\nThe faulty cylinder is 3. Where did the 4 come from?\n");
  const printed = await client.call("replay_seek", { output: "Cylinder 4" });
  tell("replay_seek", ...describeStop(printed, 'printed "Cylinder 4"'));
  const written = await client.call("debug_last_write", { expression: "cylinder" });
  tell("debug_last_write", ...describeStop(written, `set cylinder to ${written.write?.after}`));
  const expression = "order[stroke % order.length]";
  const { result } = await client.call("debug_evaluate", { expression });
  tell("debug_evaluate", `${expression} is ${result}: the + 1 blames the wrong cylinder.`);
  await client.call("debug_disconnect", { sessionId: written.sessionId });
  // The client's own session is again the run, which `up` opens in the console.
  await client.call("session_attach", { sessionId });
  print(`\nSession ${sessionId} is in the log, as ${lastSeq} events.`);
}

function describeStop(stop: Stop, did: string): string[] {
  const { source, line, name } = stop.frames?.[0] ?? unexpected(stop, "a statement");
  const where = `${baseName(source)}:${line}, in ${name},`;
  return [`${where} ${did} at point ${stop.point}.`, `> ${stop.text?.trim()}`];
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
