import type { Command } from "commander";
import type { BenchSummary } from "../../../protocols/operations/lease.js";
import { allBenches } from "../../client/all-benches.js";
import { endpointOptions, withClient, type EndpointFlags } from "../connect.js";
import { table } from "../table.js";

const HEADINGS = ["BENCH", "LINK", "HOLDER", "UNTIL", "QUEUE", "SESSIONS", "ENGINES", "TAGS"];

const rowOf = (bench: BenchSummary): string[] =>
  [
    bench.name,
    bench.online ? "online" : "offline",
    bench.holder,
    bench.until,
    bench.queue.join(", "),
    String(bench.sessions.length),
    bench.engines.map(({ name }) => name).join(", "),
    bench.tags.join(", "),
  ].map((cell) => cell || "-");

export function addBenchCommands(program: Command): void {
  endpointOptions(program.command("benches"))
    .description("Show each bench, with who holds it and who waits for it.")
    .option("--json", "print them as JSON")
    .action(async (flags: EndpointFlags & { json?: boolean }) => {
      const benches = await withClient(flags, allBenches);
      console.log(flags.json ? JSON.stringify(benches) : table([HEADINGS, ...benches.map(rowOf)]));
    });
}
