import { setTimeout as delay } from "node:timers/promises";
import type { BenchSummary } from "../../protocols/operations/lease.js";
import { agentGuide } from "../client/agent-guide.js";
import type { WithClient } from "./server.js";

/** A stack may have to be downloaded first, and agents give up on a server that starts slowly. */
const PATIENCE_MS = 6000;
/** Clients cut long instructions short. */
const NAMED_BENCHES = 5;

const SCRIPTS = "analyzer scripts in TypeScript or JScript";
const NATIVE = "C, C++ and Rust";
/** By the engine's usual name. */
const LANGUAGES = new Map([
  ["virtual", SCRIPTS],
  ["com", SCRIPTS],
  ["iscope", SCRIPTS],
  ["debugpy", "Python"],
  ["js-debug", "JavaScript and TypeScript on Node"],
  ["lldb-dap", NATIVE],
  ["gdb", NATIVE],
  ["delve", "Go"],
  ["dart", "Dart"],
]);

/** The guide, after what each bench that is online can debug. */
export async function instructionsFor(withClient: WithClient): Promise<string> {
  const listed = withClient((client) => client.call("bench_list", {})).catch(() => undefined);
  const page = await Promise.race([listed, delay(PATIENCE_MS, undefined, { ref: false })]);
  const online = page?.benches.filter((bench) => bench.online) ?? [];
  const lines = online.slice(0, NAMED_BENCHES).map(languagesOf);
  if (online.length === 0 || online.length > NAMED_BENCHES) {
    lines.push("Call bench_list for the engines of each bench.");
  }
  return [...lines, agentGuide].join("\n");
}

function languagesOf({ name, engines }: BenchSummary): string {
  const each = engines.map(({ name }) => `${LANGUAGES.get(name) ?? "programs"} (engine ${name})`);
  return `Bench ${name} can debug ${each.join("; ") || "nothing"}.`;
}
