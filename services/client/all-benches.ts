import type { BenchSummary } from "../../protocols/operations/lease.js";
import type { Client } from "./client.js";

/** Every page of bench_list. */
export async function allBenches(client: Client): Promise<BenchSummary[]> {
  const benches: BenchSummary[] = [];
  for (;;) {
    const page = await client.call("bench_list", { cursor: benches.length });
    benches.push(...page.benches);
    if (!page.hasMore) return benches;
  }
}
