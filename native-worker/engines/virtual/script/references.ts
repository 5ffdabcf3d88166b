import { types } from "node:util";
import { limits } from "../../../../protocols/limits.js";
import type { Variable, VariablePage } from "../../../../protocols/model/debug.js";
import { clip } from "../../../../protocols/text/phrases.js";
import { preview, typeOf } from "./preview.js";
import * as reflect from "./reflect.js";
import type { ScopeView } from "./scopes.js";

export type Referent = { object: object } | { scope: ScopeView; frameId: number };

/** The variable references of the current stop. No number is ever given out twice. */
export class ScriptReferences {
  readonly #referents = new Map<number, Referent>();
  readonly #ofObjects = new Map<object, number>();
  #last = 0;

  expire(): void {
    this.#referents.clear();
    this.#ofObjects.clear();
  }

  get next(): number {
    return this.#last + 1;
  }

  /** A re-run numbers its references as the run that it repeats did, or as the worker says. */
  numberFrom(first: number): void {
    this.#last = first - 1;
    this.#ofObjects.clear();
  }

  add(referent: Referent): number {
    this.#referents.set(++this.#last, referent);
    return this.#last;
  }

  get(reference: number): Referent | undefined {
    return this.#referents.get(reference);
  }

  describe(value: unknown, chars?: number): Omit<Variable, "name"> & { type: string } {
    const described = { value: preview(value, chars), type: typeOf(value) };
    if (!hasMembers(value)) return described;
    const variablesReference = this.#ofObjects.get(value) ?? this.add({ object: value });
    this.#ofObjects.set(value, variablesReference);
    return { ...described, variablesReference, indexedVariables: reflect.lengthOf(value) };
  }

  page(referent: Referent, start: number, count: number): VariablePage {
    const end = start + count;
    if ("scope" in referent) {
      const bindings = referent.scope.bindings();
      const page = bindings.slice(start, end).map(({ name, value }) => this.#variable(name, value));
      return { variables: page, total: bindings.length };
    }
    const { object } = referent;
    const length = reflect.lengthOf(object) ?? 0;
    const keys = reflect.namedKeys(object);
    const elements = reflect
      .elementsOf(object, start, Math.min(end, length))
      .map((value, index) => this.#variable(start + index, value));
    const named = keys
      .slice(Math.max(0, start - length), Math.max(0, end - length))
      .map((key) => this.#variable(key, reflect.ownValue(object, key)));
    return { variables: [...elements, ...named], total: length + keys.length };
  }

  #variable(key: PropertyKey, value: unknown): Variable {
    return { name: clip(String(key), limits.previewChars), ...this.describe(value) };
  }
}

function hasMembers(value: unknown): value is object {
  if (!reflect.isObject(value) || reflect.Unread.is(value) || types.isProxy(value)) return false;
  // An ES3 namespace is often a function with members.
  return typeof value === "object" || Object.keys(value).length > 0;
}
