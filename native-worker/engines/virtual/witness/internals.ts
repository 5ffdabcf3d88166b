import { Session, type Runtime } from "node:inspector";
import { runInContext } from "node:vm";
import type { Global } from "../script/realm.js";

/** A copy of one of the scopes that a function or a generator has captured. */
export interface CapturedScope {
  description: string;
  object: object;
}

type Properties = Runtime.GetPropertiesReturnType & {
  privateProperties?: Runtime.InternalPropertyDescriptor[];
};

/** Reads what only a debugger can: captured variables, private fields, a promise's result. */
export class Internals {
  readonly #session = new Session();
  /** Carries values to the inspector and back. */
  readonly #box: { held?: unknown } = {};
  readonly #boxId: string | undefined;
  /** Compiled just before the script, so that the script's code has higher ids, and ours lower. */
  readonly #marker: object;
  readonly #markerId: number;

  constructor(global: Global) {
    this.#session.connect();
    Object.assign(globalThis, { box: this.#box });
    const { result } = this.#post<Runtime.EvaluateReturnType>("evaluate", { expression: "box" });
    this.#boxId = result.objectId;
    this.#marker = runInContext("(function marker() {})", global) as object;
    this.#markerId = scriptIdOf(this.of(this.#marker));
  }

  /** By V8's names for them, such as `[[PromiseResult]]` and `#count`. */
  of(object: object): Map<string, unknown> {
    this.#box.held = object;
    const { result } = this.#post<Runtime.CallFunctionOnReturnType>("callFunctionOn", {
      ...this.#onBox("return this.held"),
      objectGroup: "internals",
    });
    const { internalProperties = [], privateProperties = [] } = this.#post<Properties>(
      "getProperties",
      { objectId: result.objectId, ownProperties: true, nonIndexedPropertiesOnly: true },
    );
    const found = [...internalProperties, ...privateProperties];
    this.#post("callFunctionOn", {
      ...this.#onBox("this.held = arguments"),
      arguments: found.map(({ value }) =>
        value?.objectId ? { objectId: value.objectId } : { ...value },
      ),
    });
    this.#post("releaseObjectGroup", { objectGroup: "internals" });
    const values = this.#box.held as unknown[];
    return new Map(found.map(({ name }, at) => [name, values[at]]));
  }

  /** Whether `internals` are those of a function that the script defined. */
  areScripts(internals: Map<string, unknown>): boolean {
    return scriptIdOf(internals) > this.#markerId;
  }

  /** The top-level `let`, `const` and `class` variables, which the global object does not have. */
  lexicalGlobals(): object[] {
    const scopes = scopesIn(this.of(this.#marker));
    return scopes.filter(({ description }) => description === "Script").map(({ object }) => object);
  }

  /** The name has the debugger's steps pass over this code. */
  #onBox(body: string): object {
    const functionDeclaration = `function () { ${body}\n//# sourceURL=node:witness\n}`;
    return { objectId: this.#boxId, functionDeclaration };
  }

  /** A session on the thread that it inspects is answered before `post` returns. */
  #post<Result>(method: string, params: object): Result {
    let answer: { error: Error | null; result: unknown } | undefined;
    this.#session.post(
      `Runtime.${method}`,
      params,
      (error, result) => (answer = { error, result }),
    );
    if (!answer || answer.error) throw answer?.error ?? new Error(`${method} had no answer.`);
    return answer.result as Result;
  }
}

export const scopesIn = (internals: Map<string, unknown>): CapturedScope[] =>
  Array.from((internals.get("[[Scopes]]") ?? []) as ArrayLike<CapturedScope>);

const scriptIdOf = (internals: Map<string, unknown>): number =>
  Number((internals.get("[[FunctionLocation]]") as { scriptId: string } | undefined)?.scriptId);
