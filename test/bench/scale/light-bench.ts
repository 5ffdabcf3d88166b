// Real workers, each with its own NATS connection and spool, whose engine runs no script.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Engine } from "../../../native-worker/engines/engine.js";
import { benchConfig, startWorker, type Worker } from "../../../native-worker/index.js";
import { silentLogger } from "../../../protocols/runtime/logger.js";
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

async function startLightBench(endpoint: { url: string; token: string }, folder: string) {
  const worker = await startWorker({
    ...{ endpoint, folder, roots: [], config: benchConfig.parse({}) },
    logger: { ...silentLogger, warn: console.error, error: console.error },
    plugins: [() => ({ engines: [lightEngine] })],
  });
  await worker.ready;
  return worker;
}

interface Caller {
  call(operation: any, args: object): Promise<any>;
}

export interface LightSession {
  sessionId: string;
  steps: number;
}

/** Benches with a paused session each. */
export class LightBenches {
  readonly sessions: LightSession[] = [];
  readonly #workers: Worker[] = [];
  /** Real benches have a disk each. Here the spools would block one thread behind the store's fsyncs. */
  readonly #spools = mkdtempSync("/dev/shm/scopebus-bench-");
  readonly #caller: Caller;

  constructor(caller: Caller) {
    this.#caller = caller;
  }

  async add(bench: string, endpoint: { url: string; token: string }, program: string) {
    this.#workers.push(await startLightBench(endpoint, join(this.#spools, bench)));
    const { sessionId } = await this.#caller.call("debug_launch", { program, bench });
    this.sessions.push({ sessionId, steps: 0 });
  }

  async step(session: LightSession) {
    const { locals } = await this.#caller.call("debug_step_over", { sessionId: session.sessionId });
    assert.equal(locals.find(({ name }) => name === "total").value, String(++session.steps));
  }

  async close() {
    await Promise.all(this.#workers.map((worker) => worker.close()));
    rmSync(this.#spools, { recursive: true });
  }
}
