import type { Range, ResumeMode } from "../../../../protocols/model/debug.js";
import { scriptLimits } from "../messages.js";
import { agentCall, askAgent, chainOf, nameOf, valuesOf } from "./agent-calls.js";
import type { V8Inspector } from "./inspector.js";
import type { LoadedScript, Where } from "./loaded-script.js";
import { isWithin, placeOf, skipList } from "./places.js";
import type { WorkerChannel } from "./worker-channel.js";

/** What the user asked for, from a stop that was `depth` frames deep. */
export interface Goal {
  mode: ResumeMode;
  depth: number;
  through: Range[];
}

/**
 * Moves the script towards a goal. V8 forgets a step at any pause, and many of ours are not stops:
 * a recorded statement, a caught exception, code that is not the user's.
 */
export class V8Stepper {
  goal: Goal = { mode: "continue", depth: 0, through: [] };
  readonly #inspector: V8Inspector;
  readonly #script: LoadedScript;
  readonly #workerChannel: WorkerChannel;
  readonly #cap: number;
  #recording: boolean;
  #recorded = 0;

  constructor(
    inspector: V8Inspector,
    script: LoadedScript,
    workerChannel: WorkerChannel,
    stepsToRecord: number,
  ) {
    this.#inspector = inspector;
    this.#script = script;
    this.#workerChannel = workerChannel;
    this.#cap = stepsToRecord;
    this.#recording = stepsToRecord > 0;
  }

  get isRecording(): boolean {
    return this.#recording;
  }

  hasArrived({ top, depth }: Where): boolean {
    const { mode, depth: from, through } = this.goal;
    if (mode === "continue") return false;
    if (depth < from) return true;
    if (depth > from) return mode === "into";
    return mode !== "out" && !isWithin(through, placeOf(top.location));
  }

  /** Goes on from a statement that is no stop. */
  async pass(where: Where): Promise<void> {
    const { top, depth } = where;
    if (this.#recording) {
      const [line, column] = placeOf(top.location);
      const step = { source: this.#script.program.path, line, column, name: nameOf(top), depth };
      const request = { step, chain: chainOf(top), returning: "returnValue" in top };
      if (++this.#recorded < this.#cap && depth < scriptLimits.recordedDepth) {
        // Not waiting for the answer halves the round trips.
        const call = agentCall(top, "record", request, valuesOf(top));
        this.#inspector.send("Runtime.callFunctionOn", call);
      } else {
        this.#recording = false;
        await askAgent(this.#inspector, top, "record", request, valuesOf(top));
        this.#workerChannel.emit({ type: "steps.capped", data: { recorded: this.#recorded } });
      }
    }
    this.move(where);
  }

  move(where: Where): void {
    const { mode, depth: from, through } = this.goal;
    const { kind, depth } = where;
    if (mode === "continue" && !this.#recording) return this.#send("resume");
    if (this.#recording || kind === "end" || depth === 0) return this.toNextStatement(where);
    const isDeeper = mode === "out" ? depth >= from : mode === "over" && depth > from;
    if (kind !== "statement" || isDeeper) return this.#send("stepOut");
    const params = { skipList: skipList(this.#script.id, through) };
    this.#send(mode === "over" ? "stepOver" : "stepInto", params);
  }

  toNextStatement({ kind, depth }: Where): void {
    this.#send(kind === "ours" && depth > 0 ? "stepOut" : "stepInto");
  }

  #send(command: string, params?: object): void {
    this.#inspector.send(`Debugger.${command}`, params);
  }
}
