// Work that would hold up the event loop, done on another thread.
import { once } from "node:events";
import { parentPort, Worker } from "node:worker_threads";
import { BrokerError, cancelled, type WireError } from "../errors.js";
import { timeouts } from "../limits.js";
import { SerialQueue, within } from "./async.js";
import { builtFile } from "./installation.js";

type Outcome<Answer> = { answer: Answer } | { error: WireError };

/** Runs jobs in turn on one thread, which starts with the first and ends when none has come for a while. */
export class JobThread<Job, Answer> {
  readonly #queue = new SerialQueue();
  readonly #module: string;
  readonly #idleMs: number;
  #thread: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;

  /** `module` is the built file that calls `serveJobs`. */
  constructor(module: string, idleMs: number = timeouts.waveformIdleMs) {
    this.#module = module;
    this.#idleMs = idleMs;
  }

  run(job: Job, signal: AbortSignal): Promise<Answer> {
    return this.#queue.run(async () => {
      if (signal.aborted) throw cancelled();
      const outcome = await this.#ask(job);
      if ("error" in outcome) throw BrokerError.fromWire(outcome.error);
      return outcome.answer;
    });
  }

  async close(): Promise<void> {
    clearTimeout(this.#idle);
    const thread = this.#thread;
    this.#thread = undefined;
    await thread?.terminate();
  }

  async #ask(job: Job): Promise<Outcome<Answer>> {
    clearTimeout(this.#idle);
    const thread = (this.#thread ??= new Worker(builtFile(this.#module), { execArgv: [] }));
    const ended = new AbortController();
    const end = (): void => ended.abort();
    thread.once("exit", end).postMessage(job);
    try {
      const answer = once(thread, "message", { signal: ended.signal });
      const [outcome] = (await within(timeouts.launchMs, answer, tooSlow)) as [Outcome<Answer>];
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

/** The thread's own side. */
export function serveJobs<Job, Answer>(run: (job: Job) => Promise<Answer>): void {
  parentPort?.on("message", (job: Job) => {
    void run(job)
      .then(
        (answer): Outcome<Answer> => ({ answer }),
        (thrown: unknown) => ({ error: BrokerError.from(thrown).toWire() }),
      )
      .then((outcome) => parentPort?.postMessage(outcome));
  });
}

const tooSlow = (): BrokerError =>
  new BrokerError(
    "TIMEOUT",
    `The waveform took more than ${timeouts.launchMs / 1000} s to work on.`,
    {
      remedy: "Use a shorter record, or `scopebus measure` on your own machine.",
    },
  );
