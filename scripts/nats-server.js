// Tests and benchmarks make many homes. They all run one nats-server, obtained once into .cache.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { root } from "./sources.js";

/** Names it in SCOPEBUS_NATS_SERVER, unless that names another. Jest calls this before any suite. */
export default async function shareNatsServer() {
  const built = pathToFileURL(join(root, "dist/services/stack/nats/obtain.js"));
  /** @type {typeof import("../services/stack/nats/obtain.js")} */
  const { provideNatsServer } = await import(built.href);
  process.env.SCOPEBUS_NATS_SERVER = (await provideNatsServer(join(root, ".cache/nats"))).path;
}
