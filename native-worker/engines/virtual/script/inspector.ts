import { types } from "node:util";
import { limits } from "../../../../protocols/limits.js";
import type { Evaluation, Scope, VariablePage } from "../../../../protocols/model/debug.js";
import type { Witness } from "../witness/index.js";
import { describeThrown, type Thrown } from "./exceptions.js";
import { Hits, type BreakpointTest } from "./hits.js";
import type { ScriptChannel } from "./channel.js";
import type { Realm } from "./realm.js";
import { Recorder, type StepPosition } from "./recorder.js";
import { ScriptReferences, type Referent } from "./references.js";
import { isCopy, ScopeReader, type Chain, type Layer, type ScopeView } from "./scopes.js";

interface ScriptEnvironment {
  realm: Realm;
  scriptChannel: ScriptChannel;
  Host: object;
  scriptName: string;
  witness: Witness | undefined;
}

interface FrameRequest {
  frameId: number;
  chain: Chain;
}

interface Progress {
  depth: number;
  returning: boolean;
}

/** The methods that are called directly, with values of the script's. */
const TAKE_VALUES = ["call", "hit", "assign", "refresh"];

/**
 * The debugger's hands on the script's thread. Reading values here, and not through the inspector,
 * makes a stop one round trip and a page of a huge array as quick as any other.
 */
export class ScriptInspector {
  readonly #environment: ScriptEnvironment;
  readonly #reader: ScopeReader;
  readonly #hits: Hits;
  readonly #references = new ScriptReferences();
  readonly #recorder = new Recorder();
  /** The scopes of the frames that have been looked at in this stop, by frame id. */
  readonly #frames = new Map<number, ScopeView[]>();
  #top?: Progress & { locals: Referent };

  constructor(environment: ScriptEnvironment) {
    this.#environment = environment;
    this.#reader = new ScopeReader(environment.realm.global);
    this.#hits = new Hits(environment.scriptChannel);
  }

  /** Takes [method, request] as JSON, then values of the script's. Answers in JSON. */
  call(args: ArrayLike<unknown>): string {
    const [message, ...values] = Array.from(args);
    const [method, request] = JSON.parse(message as string) as ["describe", null];
    // A script can call this too, and these methods would take Node's parsed JSON for its values.
    if (TAKE_VALUES.includes(String(method))) throw new TypeError("That takes no request.");
    return JSON.stringify(this[method](request, values) ?? null);
  }

  stop(
    { depth, returning, ...frame }: FrameRequest & Progress,
    values: unknown[],
  ): { scopes: Scope[]; locals: VariablePage; hits: number[] } {
    this.#references.expire();
    this.#frames.clear();
    const scopes = this.scopes(frame, values);
    const locals = this.#references.get(scopes[0]?.variablesReference ?? 0);
    this.#top = locals && { depth, returning, locals };
    return { scopes, locals: this.locals(null), hits: this.#hits.take() };
  }

  /** The locals of the top frame. */
  locals(_request: null): VariablePage {
    if (!this.#top) return { variables: [], total: 0 };
    const page = this.#references.page(this.#top.locals, 0, limits.stopLocals);
    this.#recorder.saw(this.#top.depth, page.variables, this.#top.returning);
    return page;
  }

  scopes({ frameId, chain }: FrameRequest, values: unknown[]): Scope[] {
    const views = this.#reader.read(chain, values);
    this.#frames.set(frameId, views);
    const add = (name: string, referent: Referent): Scope => ({
      name,
      variablesReference: this.#references.add(referent),
    });
    return [
      ...views.map((scope) => add(scope.name, { scope, frameId })),
      add("Host", { object: this.#environment.Host }),
    ];
  }

  variables(page: {
    variablesReference: number;
    start: number;
    count: number;
  }): VariablePage | null {
    const referent = this.#references.get(page.variablesReference);
    return referent ? this.#references.page(referent, page.start, page.count) : null;
  }

  describe(_request: null, [value]: unknown[]): Evaluation {
    const { value: result, ...rest } = this.#references.describe(value, limits.valueChars);
    return { result, ...rest };
  }

  exception(_request: null, [thrown]: unknown[]): Thrown {
    return describeThrown(thrown, this.#environment.scriptName);
  }

  evaluating(isEvaluating: boolean): void {
    this.#environment.scriptChannel.evaluating = isEvaluating;
  }

  record(
    request: { step: StepPosition; chain: Chain; returning: boolean },
    values: unknown[],
  ): void {
    const [locals] = this.#reader.read(request.chain, values);
    this.#environment.scriptChannel.write([
      "step",
      this.#recorder.step(request.step, locals, request.returning),
    ]);
  }

  witnessFrame(chain: Chain, [self, ...objects]: unknown[]): void {
    const scopes = chain.map(({ type }, at) => ({ type, object: objects[at] as object }));
    this.#environment.witness?.frame(self, scopes);
  }

  witnessStop(_request: null, thrown: unknown[]): void {
    this.#environment.witness?.stop(thrown);
  }

  witnessEvaluation(expression: string, [value]: unknown[]): void {
    this.#environment.witness?.evaluated(expression, value);
  }

  hit(tests: ArrayLike<BreakpointTest>): boolean {
    return this.#hits.test(tests);
  }

  /** Where a variable lives. With a `scopeNumber`, only V8 can change it. */
  locate(target: {
    variablesReference: number;
    name: string;
  }): { frameId?: number; scopeNumber?: number; refusal?: string } | null {
    const referent = this.#references.get(target.variablesReference);
    if (!referent) return null;
    if ("object" in referent) {
      const isCollection = types.isMap(referent.object) || types.isSet(referent.object);
      return isCollection ? { refusal: "The entries of a Map or a Set cannot be assigned." } : {};
    }
    const layer = layerOf(referent.scope, target.name);
    if (!layer) return { refusal: `${referent.scope.name} has no variable ${target.name} to set.` };
    return { frameId: referent.frameId, scopeNumber: isCopy(layer) ? layer.number : undefined };
  }

  assign(reference: number, name: string, value: unknown): unknown {
    const referent = this.#references.get(reference) as Referent;
    const owner = "object" in referent ? referent.object : layerOf(referent.scope, name)?.object;
    if (!owner || !Reflect.set(owner, name, value)) throw new TypeError(`${name} is read-only.`);
    return value;
  }

  /** Brings the copies of a frame's variables up to date. `read` evaluates a name in that frame. */
  refresh(frameId: number, read: (name: string) => unknown): void {
    const hidden = new Set<string>();
    for (const layer of this.#frames.get(frameId)?.flatMap(({ layers }) => layers) ?? []) {
      if (layer.type === "global" || types.isProxy(layer.object)) continue;
      for (const name of Object.keys(layer.object)) {
        if (isCopy(layer) && !hidden.has(name)) copyVariable(layer, name, read);
        hidden.add(name);
      }
    }
  }
}

const layerOf = (scope: ScopeView, name: string): Layer | undefined =>
  scope.bindings().find((binding) => binding.name === name)?.layer;

function copyVariable({ object }: Layer, name: string, read: (name: string) => unknown): void {
  try {
    Object.defineProperty(object, name, { value: read(name) });
  } catch {
    // A `let` that has not been reached has no value yet.
  }
}
