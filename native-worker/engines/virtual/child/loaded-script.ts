import type { Debugger } from "node:inspector";
import type { Program } from "../messages.js";
import { compare, isWithin, placeOf, type Place } from "./places.js";

export type Paused = Debugger.PausedEventDataType;

/** The user's script as V8 knows it, which tells its frames from ours. */
export class LoadedScript {
  readonly id: string;
  readonly program: Program;
  /** Just past its last character. V8 has a place to pause there, which is no statement. */
  readonly end: Place;

  constructor(program: Program, parsed: Debugger.ScriptParsedEventDataType) {
    this.id = parsed.scriptId;
    this.program = program;
    this.end = [parsed.endLine + 1, parsed.endColumn + 1];
  }

  framesOf({ callFrames }: Paused): Debugger.CallFrame[] {
    return callFrames.filter(({ location }) => location.scriptId === this.id);
  }

  isStatement(location: Debugger.Location): boolean {
    return location.scriptId === this.id && compare(placeOf(location), this.end) < 0;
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
    return !callFrames.some(({ location }) =>
      location.scriptId === this.id
        ? isWithin(this.program.guarded, placeOf(location))
        : // Code made by eval is newer than the script, and may have a `try` that we cannot see.
          Number(location.scriptId) > Number(this.id),
    );
  }
}
