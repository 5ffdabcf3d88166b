import { join } from "node:path";
import { BrokerError, cancelled } from "../../../protocols/errors.js";
import { limits, timeouts } from "../../../protocols/limits.js";
import type { Capability } from "../../../protocols/engine-requests.js";
import type { Ending } from "../../../protocols/model/debug.js";
import type { EngineEvent, EngineLaunch, EngineRun } from "../engine.js";
import { Child, type Exit, type Unasked } from "./child-process.js";
import { VirtualDialogs } from "./dialogs.js";
import { engineFailed, killed, outOfMemory, stackOverflow } from "./endings.js";
import type { RunSetup } from "./messages.js";
import { stageWaveform } from "./staged-waveform.js";

type VirtualLaunch = EngineLaunch & { recordedSteps?: number };

const REPLY_MS = 10_000;
const FLUSH_MS = 1_000;

/** The worker's end of one run. The debugging itself is in child/, next to the inspector. */
export class VirtualRun implements EngineRun {
  readonly capabilities: readonly Capability[] = [
    "pause",
    "evaluate",
    "setVariable",
    "conditionalBreakpoints",
    "hitBreakpoints",
    "logpoints",
    "exceptionBreakpoints",
    "recordSteps",
  ];
  readonly dialogs: VirtualDialogs;
  readonly #launch: VirtualLaunch;
  readonly #emit: (event: EngineEvent) => void;
  readonly #takeChild: () => Child;
  #child?: Child;
  #state: "running" | "paused" | "ending" | "ended" = "running";

  constructor(
    launch: VirtualLaunch,
    emit: (event: EngineEvent) => void,
    takeChild = () => new Child(),
  ) {
    this.#takeChild = takeChild;
    this.#launch = { ...launch };
    this.#emit = emit;
    this.dialogs = new VirtualDialogs(emit, (answer) => this.#child?.tell("answer", answer));
  }

  async start(): Promise<void> {
    if (this.#isOver) throw cancelled();
    // The process boots while the script and the waveform are read.
    const child = this.#takeChild();
    child.assign(this.#launch.sessionId, (message) => this.#hear(message));
    const files = await this.#prepare().catch(async (error: unknown) => {
      child.kill();
      await child.exited;
      throw error;
    });
    this.#child = child;
    void child.exited.then((exit) => this.#finish(this.#endingOf(exit)));
    if (this.#isOver) {
      child.kill();
      await child.exited;
      throw cancelled();
    }
    const { stopOnEntry, breakpoints, exceptions, seed, clock, witness } = this.#launch;
    const cap = witness?.recordedSteps ?? this.#launch.recordedSteps ?? limits.recordedSteps;
    const recordSteps = this.#launch.recordSteps ? cap : 0;
    const setup = {
      ...files,
      stopOnEntry,
      recordSteps,
      breakpoints,
      exceptions,
      seed,
      clock,
      witness,
    };
    await child.ask(timeouts.launchMs, "launch", setup);
  }

  configure: EngineRun["configure"] = async (configuration) => {
    if (this.#child) await this.#child.ask(REPLY_MS, "configure", configuration);
    else Object.assign(this.#launch, configuration);
  };

  resume: EngineRun["resume"] = async (mode, options) => {
    this.#paused().tell("resume", mode, options);
    this.#state = "running";
  };

  pause: EngineRun["pause"] = async () => {
    if (this.#child) this.#child.tell("pause");
    else this.#launch.stopOnEntry = true;
  };

  stackTrace: EngineRun["stackTrace"] = async (page) =>
    this.#paused().ask(REPLY_MS, "stackTrace", page);

  scopes: EngineRun["scopes"] = async (frame) => this.#paused().ask(REPLY_MS, "scopes", frame);

  variables: EngineRun["variables"] = async (page) =>
    this.#paused().ask(REPLY_MS, "variables", page);

  evaluate: EngineRun["evaluate"] = async (request) =>
    this.#paused().ask(request.timeoutMs + REPLY_MS, "evaluate", request);

  setVariable: NonNullable<EngineRun["setVariable"]> = async (request) =>
    this.#paused().ask(REPLY_MS, "setVariable", request);

  hold(held: boolean): void {
    this.#child?.tell("hold", held);
  }

  async end(): Promise<void> {
    if (!this.#isOver) {
      this.#state = "ending";
      // A child that cannot answer is killed all the same.
      await this.#child?.ask(FLUSH_MS, "flush").catch(() => undefined);
    }
    this.#finish({ reason: "disconnected" });
    await this.#child?.exited;
  }

  get #isOver(): boolean {
    return this.#state === "ending" || this.#state === "ended";
  }

  async #prepare(): Promise<Pick<RunSetup, "program" | "waveform" | "driveFolder">> {
    const { readProgram } = await import("./syntax/program.js");
    const { program, folder, dataFile } = this.#launch;
    return {
      program: await readProgram(program),
      waveform: await stageWaveform(folder, dataFile, (text) =>
        this.#emit({ type: "output", data: { entries: [{ category: "console", text }] } }),
      ),
      driveFolder: join(folder, ".drive"),
    };
  }

  #paused(): Child {
    if (this.#state === "paused" && this.#child) return this.#child;
    throw new BrokerError("NOT_PAUSED", "The script is not paused.", {
      remedy: "Call debug_pause or debug_wait_for_paused first.",
    });
  }

  #hear(message: Unasked): void {
    if (this.#state === "ended") return;
    if ("question" in message) return this.dialogs.open(message.question);
    for (const event of message.events) {
      if (event.type === "session.ended") return this.#finish(event.data);
      if (event.type === "stopped" && !this.#isOver) this.#state = "paused";
      this.#emit(event);
    }
  }

  #endingOf({ code, signal, detail }: Exit): Ending {
    if (this.#isOver) return { reason: "disconnected" };
    this.#launch.logger.warn({ code, signal, detail }, "A script's process ended by itself");
    // V8 aborts where it needs a pattern compiled, its own or the script's, on a full stack.
    if (/RegExpCompiler|isFunctionBlackboxed/.test(detail)) return stackOverflow;
    if (/out of memory|invalid (size|array length|table size)/i.test(detail)) return outOfMemory;
    if (detail === "" || signal) return killed(signal ?? `exit code ${code}`);
    return engineFailed(detail.slice(-500).trim());
  }

  #finish(ending: Ending): void {
    if (this.#state === "ended") return;
    this.#state = "ended";
    this.#child?.kill();
    this.dialogs.abandon();
    this.#emit({ type: "session.ended", data: ending });
  }
}
