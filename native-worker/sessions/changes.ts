import type { BenchSnapshot, Variable } from "../../protocols/model/debug.js";

type Place = Pick<BenchSnapshot, "frames" | "totalFrames" | "threadId">;

/** Marks the locals that differ from when their function was last stopped in. */
export class Changes {
  /** The locals last seen, by stack depth. A function that has returned is forgotten. */
  readonly #seen = new Map<number, { key: string; values: Map<string, string> }>();

  mark({ frames, totalFrames, threadId }: Place, locals: Variable[]): Variable[] {
    const key = `${threadId} ${frames[0]?.source} ${frames[0]?.name}`;
    const before = this.#seen.get(totalFrames);
    for (const depth of this.#seen.keys()) if (depth > totalFrames) this.#seen.delete(depth);
    this.#seen.set(totalFrames, { key, values: new Map(locals.map((v) => [v.name, v.value])) });
    if (before?.key !== key) return locals;
    return locals.map((local) =>
      before.values.get(local.name) === local.value ? local : { ...local, changed: true },
    );
  }
}
