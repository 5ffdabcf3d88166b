// Switches a safeguard off, by editing the built code as Node loads it. The product has no such
// switch, so none can be left on.
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

const [from, to] = {
  deduplication: [/report\d*\.n <= this\.#(taken\.n|lastReport)/g, "false"],
  // A report is sent once and forgotten, whether or not it arrived.
  spool: ["ack?.acked ?? 0", "last"],
}[process.env.SABOTAGE];

export async function load(url, context, next) {
  const loaded = await next(url, context);
  if (!url.includes("/dist/") || url.includes("node_modules") || !loaded.source) return loaded;
  return { ...loaded, source: String(loaded.source).replace(from, to) };
}

if (isMainThread) register(import.meta.url);
