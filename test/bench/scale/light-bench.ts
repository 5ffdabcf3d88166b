// A real worker, with its own NATS connection and spool, whose engine runs no script.
import type { Engine } from "../../../native-worker/engines/engine.js";
import { benchConfig, startWorker } from "../../../native-worker/index.js";
import { silentLogger } from "../../../protocols/logger.js";
import { range } from "../harness.js";

const nothing = async () => undefined;
const unused = () => Promise.reject(new Error("The light engine only steps."));

/** Each stop is the size of one in the 17-line loop. Its local `total` counts the steps. */
const lightEngine: Engine = {
  name: "light",
  kind: "virtual",
  exclusive: false,
  takesUploads: true,
  create({ program: source }, emit) {
    let steps = 0;
    const stop = async (reason: string) => {
      const frames = ["measure", "(global)"].map((name, at) => ({
        ...{ id: 2 * steps + at + 1, name },
        ...{ source, line: 6 + (steps % 6), column: 5 },
      }));
      const scopes = [{ name: "Local", variablesReference: steps + 1 }];
      const locals = range(7).map((at) => ({
        name: at === 0 ? "total" : `local${at}`,
        value: String(at === 0 ? steps : at),
        type: "number",
      }));
      emit({
        type: "stopped",
        data: { reason, frames, totalFrames: 2, scopes, locals, totalLocals: 7 },
      });
      steps++;
    };
    return {
      capabilities: [],
      start: () => stop("entry"),
      resume: async () => queueMicrotask(() => stop("step")),
      ...{ configure: nothing, pause: nothing, end: nothing },
      ...{ stackTrace: unused, scopes: unused, variables: unused, evaluate: unused },
    };
  },
};

export async function startLightBench(endpoint: { url: string; token: string }, folder: string) {
  const worker = await startWorker({
    ...{ endpoint, folder, roots: [], config: benchConfig.parse({}) },
    logger: { ...silentLogger, warn: console.error, error: console.error },
    parts: [() => ({ engines: [lightEngine] })],
  });
  await worker.ready;
  return worker;
}
