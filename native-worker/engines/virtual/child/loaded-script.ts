import type { Debugger } from "node:inspector";
import type { Program } from "../messages.js";
import { compare, isWithin, placeOf, type Place } from "./places.js";

export type Paused = Debugger.PausedEventDataType;

/** The script's own code, its very end, code that it made with eval, or ours and Node's. */
type Kind = "statement" | "end" | "eval" | "ours";

export interface Where {
  top: Debugger.CallFrame;
  kind: Kind;
  /** How many of the frames are the script's. */
  depth: number;
}

/** The user's script as V8 knows it, which tells its frames from ours. */
export class LoadedScript {
  readonly id: string;
  readonly program: Program;
  /** The start of a last line that we add. What V8 pauses at there is not the user's. */
  readonly end: Place;

  /** Node's own modules that were loaded after it. */
  readonly library = new Set<string>();

  constructor(program: Program, parsed: Debugger.ScriptParsedEventDataType) {
    this.id = parsed.scriptId;
    this.program = program;
    this.end = [parsed.endLine + 1, 1];
  }

  framesOf({ callFrames }: Paused): Debugger.CallFrame[] {
    return callFrames.filter(({ location }) => location.scriptId === this.id);
  }

  kindOf(location: Debugger.Location): Kind {
    const { scriptId } = location;
    if (scriptId === this.id) return compare(placeOf(location), this.end) < 0 ? "statement" : "end";
    return Number(scriptId) > Number(this.id) && !this.library.has(scriptId) ? "eval" : "ours";
  }

  whereIs(paused: Paused): Where {
    const top = paused.callFrames[0] as Debugger.CallFrame;
    return { top, kind: this.kindOf(top.location), depth: this.framesOf(paused).length };
  }

  isDebuggerStatement(location: Debugger.Location): boolean {
    return this.program.debuggers.some((place) => compare(place, placeOf(location)) === 0);
  }

  /**
   * V8 thinks that node:vm will catch whatever the script's top level throws. So we have it pause
   * at every throw, and look for a `try` ourselves.
   */
  isUncaught({ reason, data, callFrames }: Paused): boolean {
    const { uncaught = false } = (data ?? {}) as { uncaught?: boolean };
    if (uncaught || reason === "promiseRejection") return uncaught;
    // Code made by eval may have a `try` that we cannot see.
    return !callFrames.some(({ location }) =>
      location.scriptId === this.id
        ? isWithin(this.program.guarded, placeOf(location))
        : this.kindOf(location) === "eval",
    );
  }
}
