import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { SerialQueue, within } from "../../../protocols/runtime/async.js";
import { BrokerError, cancelled, type WireError } from "../../../protocols/errors.js";
import { builtFile } from "../../../protocols/runtime/installation.js";
import { timeouts } from "../../../protocols/limits.js";
import type { FileRef } from "../../../protocols/model/files.js";
import type { Args } from "../../../protocols/operations/index.js";
import type { Analysis } from "../../signals/analyses/index.js";

export interface Input {
  file: FileRef;
  /** A path to the file's bytes. The thread asks for one only if it has not kept the waveform. */
  copy?: string;
}

export type Job = Input &
  (
    | { operation: Analysis; args: Args<Analysis> }
    | { operation: "data_compare"; args: Args<"data_compare">; b: Input }
    | { operation: "data_export"; args: Args<"data_export">; output: string }
  );

export type Outcome = { result: object } | { needsCopy: true } | { error: WireError };

/** Runs jobs in turn on one thread, which starts with the first and ends when none has come for a while. */
export class AnalysisThread {
  readonly #queue = new SerialQueue();
  readonly #idleMs: number;
  #thread: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;

  constructor(idleMs: number = timeouts.waveformIdleMs) {
    this.#idleMs = idleMs;
  }

  /** Undefined if the job must be given again, with a copy. */
  run(job: Job, signal: AbortSignal): Promise<object | undefined> {
    return this.#queue.run(async () => {
      if (signal.aborted) throw cancelled();
      const outcome = await this.#ask(job);
      if ("error" in outcome) throw BrokerError.fromWire(outcome.error);
      return "result" in outcome ? outcome.result : undefined;
    });
  }

  async close(): Promise<void> {
    clearTimeout(this.#idle);
    const thread = this.#thread;
    this.#thread = undefined;
    await thread?.terminate();
  }

  async #ask(job: Job): Promise<Outcome> {
    clearTimeout(this.#idle);
    const thread = (this.#thread ??= new Worker(builtFile("services/broker/data/thread.js"), {
      execArgv: [],
    }));
    const ended = new AbortController();
    const end = (): void => ended.abort();
    thread.once("exit", end).postMessage(job);
    try {
      const answer = once(thread, "message", { signal: ended.signal }) as Promise<[Outcome]>;
      const [outcome] = await within(timeouts.launchMs, answer, tooSlow);
      this.#idle = setTimeout(() => void this.close(), this.#idleMs).unref();
      return outcome;
    } catch (thrown) {
      await this.close();
      throw thrown;
    } finally {
      thread.off("exit", end);
    }
  }
}

const tooSlow = (): BrokerError =>
  new BrokerError(
    "TIMEOUT",
    `The waveform took more than ${timeouts.launchMs / 1000} s to work on.`,
    {
      remedy: "Use a shorter record, or `scopebus measure` on your own machine.",
    },
  );
