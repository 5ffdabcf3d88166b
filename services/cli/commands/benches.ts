import type { Command } from "commander";
import type { BenchSummary } from "../../../protocols/operations/lease.js";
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
    .action((flags: EndpointFlags & { json?: boolean }) =>
      withClient(flags, async (client) => {
        const benches: BenchSummary[] = [];
        for (let page = { nextCursor: 0, hasMore: true }; page.hasMore;) {
          const read = await client.call("bench_list", { cursor: page.nextCursor });
          benches.push(...read.benches);
          page = read;
        }
        console.log(
          flags.json ? JSON.stringify(benches) : table([HEADINGS, ...benches.map(rowOf)]),
        );
      }),
    );
}
