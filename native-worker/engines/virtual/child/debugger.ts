import type { Runtime } from "node:inspector";
import { deferred, SerialQueue } from "../../../../protocols/runtime/async.js";
import { BrokerError, messageOf } from "../../../../protocols/errors.js";
import type { ExceptionMode } from "../../../../protocols/model/debug.js";
import { engineFailed, outOfMemory } from "../endings.js";
import type { Answer, ChildApi, RunSetup } from "../messages.js";
import { V8Breakpoints } from "./breakpoints.js";
import { V8Inspector } from "./inspector.js";
import type { LoadedScript, Paused, Where } from "./loaded-script.js";
import { V8Stepper } from "./stepper.js";
import { V8Pause } from "./pause.js";
import { ScriptThread } from "./thread.js";
import type { WorkerChannel } from "./worker-channel.js";

/** How long a pause waits for the next statement before it stops wherever the script is. */
const PAUSE_PATIENCE_MS = 100;

/** By this many, the pauses have cost enough time to be worth explaining. */
const MANY_CAUGHT = 1000;
const MANY_CAUGHT_ADVICE =
  `The script has caught ${MANY_CAUGHT} exceptions, and the debugger looks at each. ` +
  'For full speed, call debug_set_exception_breakpoints with mode "none".\n';

interface Run {
  script: LoadedScript;
  breakpoints: V8Breakpoints;
  stepper: V8Stepper;
}

/** Decides which of V8's pauses are stops, and serves the worker's commands. */
export class Debugger implements ChildApi {
  readonly #inspector = new V8Inspector();
  readonly #workerChannel: WorkerChannel;
  readonly #thread: ScriptThread;
  readonly #run = deferred<Run>();
  /** Keeps a resume from overtaking an evaluation, and one configuration another. */
  readonly #queue = new SerialQueue();
  #exceptions: ExceptionMode = "none";
  #stop?: { view: V8Pause; where: Where };
  #nextFrameId = 1;
  #caught = 0;
  #witness: RunSetup["witness"];
  /** A stop that is due at the next statement; `now` once waiting for one has failed. */
  #wanted?: { reason: "entry" | "pause"; now?: boolean };
  /** An interrupt lands in optimized code, whose variables cannot be changed. A step undoes that. */
  #interrupting = false;
  #pauseTimer?: NodeJS.Timeout;

  constructor(threadFile: string, workerChannel: WorkerChannel) {
    this.#workerChannel = workerChannel;
    this.#thread = new ScriptThread(threadFile, this.#inspector, workerChannel);
  }

  name(title: string): void {
    // On Windows this would be the title of the worker's console window.
    if (process.platform !== "win32") process.title = title;
  }

  launch(setup: RunSetup): Promise<void> {
    return this.#queue.run(async () => {
      const inspector = this.#inspector;
      this.#witness = setup.witness;
      const { script, entry } = await this.#thread.enter(setup);
      const { prelude: expression } = setup.program;
      const callFrameId = entry.callFrames[0]?.callFrameId;
      if (expression) inspector.send("Debugger.evaluateOnCallFrame", { callFrameId, expression });
      const stepper = new V8Stepper(inspector, script, this.#workerChannel, setup.recordSteps);
      const run = { script, stepper, breakpoints: new V8Breakpoints(inspector, script) };
      this.#run.resolve(run);
      inspector.on("Debugger.paused", (paused: Paused) => void this.#onPaused(run, paused));
      await this.#configure(setup);
      if (setup.stopOnEntry) this.#wanted = { reason: "entry" };
      const hitBreakpoints = await run.breakpoints.hitAt(entry);
      void this.#onPaused(run, { ...entry, hitBreakpoints });
    });
  }

  configure: ChildApi["configure"] = (configuration) =>
    this.#queue.run(() => this.#configure(configuration));

  resume: ChildApi["resume"] = (mode, { through = [] }) =>
    this.#queue.run(async () => {
      const { stepper } = await this.#run.promise;
      if (!this.#stop) return;
      const { where } = this.#stop;
      this.#stop = undefined;
      stepper.goal = { mode, depth: where.depth, through };
      stepper.move(where);
    });

  pause: ChildApi["pause"] = () =>
    this.#queue.run(() => {
      if (this.#stop || this.#wanted) return;
      this.#wanted = { reason: "pause" };
      this.#interrupting = true;
      this.#thread.interrupt();
      this.#pauseTimer = setInterval(() => {
        this.#wanted = { reason: "pause", now: true };
        this.#thread.interrupt();
      }, PAUSE_PATIENCE_MS);
    });

  stackTrace: ChildApi["stackTrace"] = (page) => this.#inspect((stop) => stop.stackTrace(page));
  scopes: ChildApi["scopes"] = ({ frameId }) => this.#inspect((stop) => stop.scopes(frameId));
  variables: ChildApi["variables"] = (page) => this.#inspect((stop) => stop.variables(page));
  evaluate: ChildApi["evaluate"] = (request) => this.#inspect((stop) => stop.evaluate(request));
  setVariable: ChildApi["setVariable"] = (request) =>
    this.#inspect((stop) => stop.setVariable(request));

  hold(held: boolean): void {
    this.#workerChannel.hold(held);
  }

  answer(answer: Answer): void {
    this.#thread.answer(answer);
  }

  flush(): void {
    this.#workerChannel.emit();
  }

  async #configure({ breakpoints, exceptions }: Parameters<ChildApi["configure"]>[0]) {
    const run = await this.#run.promise;
    this.#exceptions = exceptions;
    const [bindings] = await Promise.all([
      run.breakpoints.replace(breakpoints),
      this.#watchExceptions(),
    ]);
    this.#workerChannel.emit({ type: "breakpoints.bound", data: { bindings } });
  }

  /** A witnessed run counts them, even if it is to stop at none. */
  #watchExceptions(): Promise<unknown> {
    const isCounting = this.#caught < (this.#witness?.countedExceptions ?? 0);
    const state = this.#exceptions !== "none" || isCounting ? "all" : "none";
    return this.#inspector.call("Debugger.setPauseOnExceptions", { state });
  }

  #inspect<T>(read: (stop: V8Pause) => T | Promise<T>): Promise<T> {
    return this.#queue.run(() => {
      if (this.#stop) return read(this.#stop.view);
      throw new BrokerError("NOT_PAUSED", "The script has resumed.", { remedy: "Pause it first." });
    });
  }

  async #onPaused(run: Run, paused: Paused): Promise<void> {
    // Resuming from this pause would abort the process.
    if (paused.reason === "OOM") return this.#thread.end(outOfMemory);
    this.#thread.hideOurCode();
    const { script, stepper } = run;
    const where = script.whereIs(paused);

    if (paused.reason === "exception" || paused.reason === "promiseRejection") {
      const uncaught = script.isUncaught(paused);
      if (this.#witness && where.depth > 0) this.#workerChannel.countThrown();
      const isWanted = uncaught ? this.#exceptions !== "none" : this.#exceptions === "all";
      if (where.depth > 0 && isWanted) {
        const value = paused.data as Runtime.RemoteObject;
        return this.#stopAt(run, paused, "exception", { value, uncaught });
      }
      if (++this.#caught === this.#witness?.countedExceptions) void this.#watchExceptions();
      if (this.#caught === MANY_CAUGHT && !this.#witness) {
        const entries = [{ category: "console", text: MANY_CAUGHT_ADVICE }];
        this.#workerChannel.emit({ type: "output", data: { entries } });
      }
    } else {
      const reason = this.#reasonToStop(run, paused, where);
      if (reason) return this.#stopAt(run, paused, reason);
      if (where.kind === "statement" && !this.#wanted) return stepper.pass(where);
    }
    if (this.#wanted) stepper.toNextStatement(where);
    else stepper.move(where);
  }

  #reasonToStop({ script, stepper }: Run, paused: Paused, where: Where): string | undefined {
    const mayBeOptimized = this.#interrupting && !stepper.isRecording;
    this.#interrupting = false;
    if (where.kind !== "statement") {
      const isStuck =
        where.kind === "eval" ? this.#wanted?.now : this.#workerChannel.ring.isBlocked;
      return isStuck && where.depth > 0 ? this.#wanted?.reason : undefined;
    }
    if (paused.hitBreakpoints?.length) return "breakpoint";
    const isDebugger = script.isDebuggerStatement(where.top.location);
    if (this.#wanted && (isDebugger || !mayBeOptimized)) return this.#wanted.reason;
    if (isDebugger) return "breakpoint";
    return stepper.hasArrived(where) ? "step" : undefined;
  }

  async #stopAt(
    { script, breakpoints }: Run,
    paused: Paused,
    ...why: Parameters<V8Pause["snapshot"]>
  ) {
    clearInterval(this.#pauseTimer);
    this.#wanted = undefined;
    this.#interrupting = false;
    const frames = script.framesOf(paused);
    const view = new V8Pause({
      inspector: this.#inspector,
      source: script.program.path,
      frames,
      plainHits: breakpoints.plainHits(paused),
      firstFrameId: this.#nextFrameId,
      isWitnessed: this.#witness !== undefined,
      emit: (...events) => this.#workerChannel.emit(...events),
    });
    this.#nextFrameId += frames.length;
    this.#stop = { view, where: script.whereIs(paused) };
    try {
      if (this.#witness) await view.witness(why[1]?.value);
    } catch (error) {
      // To go on would leave these values out of the comparison, unnoticed.
      return this.#thread.end(engineFailed(messageOf(error)));
    }
    this.#workerChannel.emit({ type: "stopped", data: await view.snapshot(...why) });
  }
}
