// A worker in the test's own process, for a bench that need only be online. Uses none of Jest's globals.
import type { Engine } from "../../native-worker/engines/engine.js";
import { benchConfig, startWorker } from "../../native-worker/index.js";
import { silentLogger } from "../../protocols/runtime/logger.js";
import type { Endpoint } from "../../protocols/wire/token.js";

export async function startBareWorker(endpoint: Endpoint, folder: string, engines: Engine[] = []) {
  const config = benchConfig.parse({});
  const worker = await startWorker({
    endpoint,
    folder,
    config,
    roots: [],
    logger: silentLogger,
    plugins: [() => ({ engines })],
  });
  await worker.ready;
  return worker;
}
