import { limits } from "../../../../protocols/limits.js";
import type { Variable } from "../../../../protocols/model/debug.js";
import type { Step } from "../messages.js";
import { preview, typeOf } from "./preview.js";
import type { ScopeView } from "./scopes.js";

export type StepPosition = Omit<Step, "entered" | "changed" | "removed">;

/** Remembers each live frame's locals as the log last showed them, in a step or in a stop. */
export class Recorder {
  /** By depth. */
  readonly #shown: (Map<string, string> | undefined)[] = [];

  /** `returning` ends the frame, so that the next call at its depth is seen to be new. */
  step(where: StepPosition, locals: ScopeView, returning: boolean): Step {
    const variables = locals
      .bindings()
      .slice(0, limits.stopLocals)
      .map(({ name, value }) => ({ name, value: preview(value), type: typeOf(value) }));
    const before = this.#shown[where.depth];
    const now = this.saw(where.depth, variables, returning);
    if (!before) return { ...where, entered: true, changed: variables };
    const changed = variables.filter(({ name, value }) => before.get(name) !== value);
    const removed = [...before.keys()].filter((name) => !now.has(name));
    return { ...where, changed, removed: removed.length > 0 ? removed : undefined };
  }

  saw(depth: number, locals: Variable[], returning: boolean): Map<string, string> {
    const values = new Map(locals.map(({ name, value }) => [name, value]));
    this.#shown.length = depth;
    if (!returning) this.#shown[depth] = values;
    return values;
  }
}
