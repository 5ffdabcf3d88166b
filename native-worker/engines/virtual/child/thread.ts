import type { Debugger } from "node:inspector";
import { MessageChannel, Worker, type MessagePort } from "node:worker_threads";
import { deferred } from "../../../../protocols/runtime/async.js";
import { BrokerError } from "../../../../protocols/errors.js";
import { MiB } from "../../../../protocols/limits.js";
import type { Ending } from "../../../../protocols/model/debug.js";
import { endlessCondition, engineFailed, outOfMemory } from "../endings.js";
import {
  REALM_FILE,
  scriptLimits,
  scriptName,
  type Answer,
  type FromThread,
  type ScriptSetup,
} from "../messages.js";
import type { V8Inspector } from "./inspector.js";
import { LoadedScript, type Paused } from "./loaded-script.js";
import type { WorkerChannel } from "./worker-channel.js";

const OUR_CODE = ["^node:", "^file:", `^${REALM_FILE}$`];
const WATCH_MS = 50;
const ENTRY_PATIENCE_MS = 1_000;

export interface ThreadData {
  memory: SharedArrayBuffer;
  /** Brings the answers of dialogs, which the thread takes without its event loop. */
  answers: MessagePort;
}

/** The thread that the script runs on, kept within its limits. */
export class ScriptThread {
  readonly #worker: Worker;
  readonly #answers = new MessageChannel();
  readonly #inspector: V8Inspector;
  readonly #workerChannel: WorkerChannel;
  readonly #debuggable: Promise<unknown>;
  #showsOurCode = false;

  constructor(file: string, inspector: V8Inspector, workerChannel: WorkerChannel) {
    this.#inspector = inspector;
    this.#workerChannel = workerChannel;
    const workerData: ThreadData = {
      memory: workerChannel.ring.memory,
      answers: this.#answers.port2,
    };
    this.#worker = new Worker(file, {
      workerData,
      // For Realm.seal. Node warns of its internals on stderr, which is kept for real faults.
      execArgv: ["--expose-internals", "--no-warnings"],
      transferList: [workerData.answers],
      resourceLimits: {
        maxOldGenerationSizeMb: scriptLimits.heapMiB,
        stackSizeMb: scriptLimits.stackMiB,
      },
    });
    this.#worker.on("error", (error: NodeJS.ErrnoException) =>
      this.end(error.code === "ERR_WORKER_OUT_OF_MEMORY" ? outOfMemory : engineFailed(`${error}`)),
    );
    this.#worker.on("exit", (exitCode) => this.end({ reason: "exited", exitCode }));
    this.#debuggable = inspector.attached.then(() => {
      inspector.send("Debugger.enable", { maxScriptsCacheSize: 0 });
      return inspector.call("Debugger.setBlackboxPatterns", { patterns: OUR_CODE });
    });
  }

  /** Runs up to the script's first statement. V8 has no id for a script until it runs. */
  async enter(setup: ScriptSetup): Promise<{ script: LoadedScript; entry: Paused }> {
    const entered = deferred<{ script: LoadedScript; entry: Paused }>();
    let script: LoadedScript | undefined;
    let impatience: NodeJS.Timeout | undefined;
    this.#inspector.on("Debugger.scriptParsed", (parsed: Debugger.ScriptParsedEventDataType) => {
      if (parsed.url.startsWith("node:")) script?.library.add(parsed.scriptId);
      if (script || parsed.url !== scriptName(setup)) return;
      script = new LoadedScript(setup.program, parsed);
      // A script that begins with `for (;;);` has no statement for a step to reach.
      impatience = setInterval(() => this.interrupt(), ENTRY_PATIENCE_MS);
    });
    this.#inspector.on("Debugger.paused", (entry: Paused) => {
      this.hideOurCode();
      if (script?.framesOf(entry).length) entered.resolve({ script, entry });
      else this.#inspector.send("Debugger.stepInto");
    });
    this.#worker.on("message", (message: FromThread) => {
      if (message === "soon") return this.#workerChannel.wake();
      if (message === "now") return this.#workerChannel.emit();
      entered.reject(new BrokerError("SCRIPT_ERROR", message.fault, { remedy: "Mend that line." }));
    });
    await this.#debuggable;
    this.#worker.postMessage(setup);
    this.#watch(setup.waveform.channels.reduce((sum, { byteLength }) => sum + byteLength, 0));
    return entered.promise.finally(() => clearInterval(impatience));
  }

  /** V8 ignores a pause in code that steps pass over, so for the moment they pass over none. */
  interrupt(): void {
    this.#showsOurCode = true;
    this.#inspector.send("Debugger.setBlackboxPatterns", { patterns: [] });
    this.#inspector.send("Debugger.pause");
  }

  /** Undoes what `interrupt` did. */
  hideOurCode(): void {
    if (!this.#showsOurCode) return;
    this.#showsOurCode = false;
    this.#inspector.send("Debugger.setBlackboxPatterns", { patterns: OUR_CODE });
  }

  answer(answer: Answer): void {
    this.#answers.port1.postMessage(answer);
    this.#workerChannel.ring.giveAnswer();
  }

  /** The worker kills this process when it hears. */
  end(ending: Ending): void {
    this.#workerChannel.emit({ type: "session.ended", data: ending });
  }

  #watch(waveformBytes: number): void {
    let seen = { condition: 0, ticks: 0 };
    setInterval(() => {
      const { condition } = this.#workerChannel.ring;
      const isSame = condition !== 0 && condition === seen.condition;
      seen = { condition, ticks: isSame ? seen.ticks + 1 : 0 };
      if (seen.ticks * WATCH_MS > scriptLimits.conditionMs) this.end(endlessCondition);
      const usedBytes = process.memoryUsage.rss() - waveformBytes;
      if (usedBytes > scriptLimits.memoryMiB * MiB) this.end(outOfMemory);
    }, WATCH_MS);
  }
}
