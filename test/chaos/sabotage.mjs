// Switches a safeguard off, by editing the built code as Node loads it. The product has no such
// switch, so none can be left on.
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

const edits = {
  deduplication: {
    "report-intake.js": ["report.n <= this.#taken.n", "false"],
    "live-session.js": ["report.n <= this.#lastReport", "false"],
  },
  // A report is sent once and forgotten, whether or not it arrived.
  spool: { "uplink.js": ["ack?.acked ?? 0", "last"] },
}[process.env.SABOTAGE];

export async function load(url, context, next) {
  const loaded = await next(url, context);
  const [from, to] = edits[url.split("/").at(-1)] ?? [];
  if (from === undefined) return loaded;
  const source = String(loaded.source);
  if (!source.includes(from)) throw new Error(`${url} no longer has ${from}`);
  return { ...loaded, source: source.replace(from, to) };
}

if (isMainThread) register(import.meta.url);
