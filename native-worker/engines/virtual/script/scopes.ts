import { types } from "node:util";
import { isHidden } from "../counting.js";
import { isObject, ownValue } from "./reflect.js";
import type { Global } from "./realm.js";

/** One of V8's scopes. All but `global` and `with` are copies. */
export interface Layer {
  type: string;
  name?: string;
  /** The scope's place in the frame's chain. */
  number: number;
  object: object;
}

export interface Binding {
  name: string;
  value: unknown;
  /** Absent for `this`. */
  layer?: Layer;
}

export const isCopy = ({ type }: Layer): boolean => type !== "global" && type !== "with";

/** A scope as users see it: several of V8's, of which the inner hide the outer. */
export class ScopeView {
  readonly name: string;
  readonly layers: Layer[];
  readonly #builtIns: ReadonlySet<string>;
  readonly #self: unknown;

  constructor(name: string, layers: Layer[], builtIns: ReadonlySet<string>, self?: unknown) {
    this.name = name;
    this.layers = layers;
    this.#builtIns = builtIns;
    this.#self = self;
  }

  /** Functions come last, so that a script with hundreds of them still shows its data. */
  bindings(): Binding[] {
    const found = new Map<string, Binding>();
    for (const layer of this.layers) {
      if (types.isProxy(layer.object)) continue;
      for (const name of Object.keys(layer.object)) {
        if (
          found.has(name) ||
          isHidden(name) ||
          (layer.type === "global" && this.#builtIns.has(name))
        )
          continue;
        found.set(name, { name, value: ownValue(layer.object, name), layer });
      }
    }
    const all = [...found.values()];
    return [
      ...all.filter(({ value }) => typeof value !== "function"),
      ...(this.#self === undefined ? [] : [{ name: "this", value: this.#self }]),
      ...all.filter(({ value }) => typeof value === "function"),
    ];
  }
}

export type Chain = { type: string; name?: string }[];

/** Sorts a frame's chain of scopes into the ones that users see. */
export class ScopeReader {
  readonly #global: Global;
  readonly #builtIns: ReadonlySet<string>;

  constructor(global: Global) {
    this.#global = global;
    this.#builtIns = new Set(Object.getOwnPropertyNames(global));
  }

  /** The first is the locals: all of the function's, or at the top level the script's globals. */
  read(chain: Chain, [self, ...objects]: unknown[]): [ScopeView, ...ScopeView[]] {
    const layers = chain.map((scope, number) => ({
      ...scope,
      number,
      object: scope.type === "global" ? this.#global : (objects[number] as object),
    }));
    const view = (name: string, parts: Layer[], receiver?: unknown) =>
      new ScopeView(name, parts, this.#builtIns, receiver);
    const isGlobal = ({ type }: Layer): boolean => type === "script" || type === "global";

    const own = layers.findIndex(({ type }) => type === "local") + 1 || layers.length;
    const receiver = isObject(self) && self !== this.#global ? self : undefined;
    const outer = layers.slice(own).filter((layer) => !isGlobal(layer));
    return [
      view("Locals", layers.slice(0, own), receiver),
      ...outer.map((layer) => view(layer.name ? `Closure (${layer.name})` : "Closure", [layer])),
      view("Globals", layers.filter(isGlobal)),
    ];
  }
}
