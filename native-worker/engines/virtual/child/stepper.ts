import type { Debugger } from "node:inspector";
import { limits } from "../../../../protocols/limits.js";
import type { Range, ResumeMode } from "../../../../protocols/model/debug.js";
import { scriptLimits } from "../messages.js";
import { agentCall, askAgent, chainOf, nameOf, valuesOf } from "./agent-calls.js";
import type { Inspector } from "./inspector.js";
import type { LoadedScript } from "./loaded-script.js";
import { isWithin, placeOf, skipList } from "./places.js";
import type { Uplink } from "./uplink.js";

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
export class Stepper {
  goal: Goal = { mode: "continue", depth: 0, through: [] };
  readonly #inspector: Inspector;
  readonly #script: LoadedScript;
  readonly #uplink: Uplink;
  #recording: boolean;
  #recorded = 0;

  constructor(inspector: Inspector, script: LoadedScript, uplink: Uplink, recording: boolean) {
    this.#inspector = inspector;
    this.#script = script;
    this.#uplink = uplink;
    this.#recording = recording;
  }

  hasArrived(top: Debugger.CallFrame, depth: number): boolean {
    const { mode, depth: from, through } = this.goal;
    if (mode === "continue") return false;
    if (depth < from) return true;
    if (depth > from) return mode === "into";
    return mode !== "out" && !isWithin(through, placeOf(top.location));
  }

  /** Goes on from a statement that is no stop. */
  async pass(top: Debugger.CallFrame, depth: number): Promise<void> {
    if (this.#recording) {
      const [line, column] = placeOf(top.location);
      const step = { source: this.#script.program.path, line, column, name: nameOf(top), depth };
      const request = { step, chain: chainOf(top), returning: "returnValue" in top };
      if (++this.#recorded < limits.recordedSteps && depth < scriptLimits.recordedDepth) {
        // Not waiting for the answer halves the round trips.
        const call = agentCall(top, "record", request, valuesOf(top));
        this.#inspector.send("Runtime.callFunctionOn", call);
      } else {
        this.#recording = false;
        await askAgent(this.#inspector, top, "record", request, valuesOf(top));
        this.#uplink.emit({ type: "steps.capped", data: { recorded: this.#recorded } });
      }
    }
    this.move(depth);
  }

  move(depth: number): void {
    const { mode, depth: from, through } = this.goal;
    if (this.#recording) return void this.#inspector.send("Debugger.stepInto");
    if (mode === "continue") return void this.#inspector.send("Debugger.resume");
    const leaving = mode === "out" ? depth >= from : mode === "over" && depth > from;
    if (leaving) return void this.#inspector.send("Debugger.stepOut");
    const method = mode === "over" ? "Debugger.stepOver" : "Debugger.stepInto";
    this.#inspector.send(method, { skipList: skipList(this.#script.id, through) });
  }
}
