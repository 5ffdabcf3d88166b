import type { Debugger, Runtime } from "node:inspector";
import { Script } from "node:vm";
import { BrokerError, hasCode, messageOf, staleReference } from "../../../../protocols/errors.js";
import { limits, timeouts } from "../../../../protocols/limits.js";
import type * as debug from "../../../../protocols/model/debug.js";
import type { EngineEvent } from "../../engine.js";
import { AGENT, type ChildApi } from "../messages.js";
import type { ScriptInspector } from "../script/inspector.js";
import { asArgument, askAgent, chainOf, nameOf, valuesOf } from "./agent-calls.js";
import type { AgentMethod, RequestOf } from "./agent-calls.js";
import type { V8Inspector } from "./inspector.js";
import { placeOf } from "./places.js";

type Params<M extends keyof ChildApi> = Parameters<ChildApi[M]>[0];

export interface StopContext {
  inspector: V8Inspector;
  source: string;
  /** The script's own frames. There is at least one. */
  frames: Debugger.CallFrame[];
  firstFrameId: number;
  plainHits: number[];
  isWitnessed: boolean;
  emit(...events: EngineEvent[]): void;
}

/** All that can be read or changed while the script is paused in one place. */
export class V8Pause {
  readonly #context: StopContext;
  /** The scopes of the frames that have been looked at, by frame id. */
  readonly #scopes = new Map<number, debug.Scope[]>();
  #shownLocals = "";
  #hasEvaluated = false;

  constructor(context: StopContext) {
    this.#context = context;
  }

  /** Takes one round trip, however many scopes and objects there are. */
  async snapshot(
    reason: string,
    thrown?: { value: Runtime.RemoteObject; uncaught: boolean },
  ): Promise<debug.BenchSnapshot> {
    const frameId = this.#context.firstFrameId;
    const top = this.#frame(frameId);
    const depth = this.#context.frames.length;
    const request = { frameId, chain: chainOf(top), depth, returning: "returnValue" in top };
    const [{ scopes, locals, hits: tested }, exception] = await Promise.all([
      this.#ask("stop", request, valuesOf(top)),
      thrown && this.#ask("exception", null, [thrown.value]),
    ]).catch((error: unknown) => [this.#withoutVariables(error), undefined] as const);
    const hits = [...this.#context.plainHits, ...tested];
    this.#scopes.set(frameId, scopes);
    this.#shownLocals = shown(locals);
    const { frames, total } = this.stackTrace({ start: 0, count: limits.stopFrames });
    return {
      reason,
      frames,
      totalFrames: total,
      scopes,
      locals: locals.variables,
      totalLocals: locals.total,
      exception: exception && { ...exception, uncaught: thrown?.uncaught },
      hitBreakpointIds: hits.length > 0 ? hits : undefined,
    };
  }

  /** Has the whole value of every variable reported, of every frame. */
  async witness(thrown: Runtime.RemoteObject | undefined): Promise<void> {
    const { frames } = this.#context;
    await Promise.all(
      frames.map((frame) => this.#ask("witnessFrame", chainOf(frame), valuesOf(frame))),
    );
    await this.#ask("witnessStop", null, thrown ? [thrown] : []);
  }

  stackTrace({ start, count }: Params<"stackTrace">): {
    frames: debug.BenchFrame[];
    total: number;
  } {
    const { frames, firstFrameId, source } = this.#context;
    const page = frames.slice(start, start + count).map((frame, index) => {
      const [line, column] = placeOf(frame.location);
      return { id: firstFrameId + start + index, name: nameOf(frame), source, line, column };
    });
    return { frames: page, total: frames.length };
  }

  async scopes(frameId: number): Promise<debug.Scope[]> {
    const known = this.#scopes.get(frameId);
    if (known) return known;
    const frame = this.#frame(frameId);
    const scopes = await this.#ask("scopes", { frameId, chain: chainOf(frame) }, valuesOf(frame));
    this.#scopes.set(frameId, scopes);
    if (this.#hasEvaluated) await this.#refresh(frameId);
    return scopes;
  }

  async variables(page: Params<"variables">): Promise<debug.VariablePage> {
    const found = await this.#ask("variables", page);
    if (!found) throw staleReference("variablesReference", page.variablesReference);
    return found;
  }

  evaluate(request: Params<"evaluate">): Promise<debug.Evaluation> {
    const { expression, frameId = this.#context.firstFrameId, context, timeoutMs } = request;
    return this.#changing(async () => {
      const options = { timeoutMs, pure: context === "hover" };
      const value = await this.#run(frameId, asValue(expression), options);
      if (this.#context.isWitnessed) await this.#ask("witnessEvaluation", expression, [value]);
      return this.#ask("describe", null, [value]);
    });
  }

  async setVariable(request: Params<"setVariable">): Promise<debug.Evaluation> {
    const { variablesReference, name } = request;
    const home = await this.#ask("locate", { variablesReference, name });
    if (!home) throw staleReference("variablesReference", variablesReference);
    if (home.refusal) {
      throw new BrokerError("INVALID_ARGUMENT", home.refusal, {
        remedy: "Name a member that debug_variables lists, or assign with debug_evaluate.",
      });
    }
    const { frameId = this.#context.firstFrameId, scopeNumber } = home;
    const assignment = `${AGENT}.assign(${variablesReference}, ${JSON.stringify(name)}, (${request.value}\n))`;
    return this.#changing(async () => {
      const value = await this.#run(frameId, assignment, { timeoutMs: timeouts.evaluateMs });
      if (scopeNumber !== undefined) {
        await this.#context.inspector.call("Debugger.setVariableValue", {
          callFrameId: this.#frame(frameId).callFrameId,
          scopeNumber,
          variableName: name,
          newValue: asArgument(value),
        });
      }
      return this.#ask("describe", null, [value]);
    });
  }

  /** A stop on a full stack is still a stop, and has its frames. */
  #withoutVariables(error: unknown): ReturnType<ScriptInspector["stop"]> {
    if (!hasCode(error, "TOO_LARGE")) throw error;
    const entries = [{ category: "console", text: `${error.message}\n` }];
    this.#context.emit({ type: "output", data: { entries } });
    return { scopes: [], locals: { variables: [], total: 0 }, hits: [] };
  }

  /** Does work that may change variables, even if it fails, and reports what it changed. */
  async #changing<T>(work: () => Promise<T>): Promise<T> {
    this.#hasEvaluated = true;
    try {
      return await work();
    } finally {
      await Promise.all([...this.#scopes.keys()].map((frameId) => this.#refresh(frameId)));
      const locals = await this.#ask("locals", null);
      const data = { locals: locals.variables, totalLocals: locals.total };
      if (shown(locals) === this.#shownLocals) this.#context.emit();
      else this.#context.emit({ type: "locals.changed", data });
      this.#shownLocals = shown(locals);
    }
  }

  /** V8's scope objects are copies, made when it paused. */
  #refresh(frameId: number): Promise<unknown> {
    return this.#context.inspector.call("Debugger.evaluateOnCallFrame", {
      callFrameId: this.#frame(frameId).callFrameId,
      expression: `${AGENT}.refresh(${frameId}, (${AGENT}) => eval(${AGENT}))`,
      timeout: timeouts.evaluateMs,
    });
  }

  async #run(
    frameId: number,
    expression: string,
    { timeoutMs, pure = false }: { timeoutMs: number; pure?: boolean },
  ): Promise<Runtime.RemoteObject> {
    const { callFrameId } = this.#frame(frameId);
    await this.#ask("evaluating", true);
    const { result, exceptionDetails } = await this.#context.inspector
      .call<Debugger.EvaluateOnCallFrameReturnType>("Debugger.evaluateOnCallFrame", {
        callFrameId,
        expression,
        timeout: timeoutMs,
        throwOnSideEffect: pure,
        // V8 lets go of this group when the script resumes.
        objectGroup: "backtrace",
      })
      .catch((error: unknown) => {
        throw /terminated/.test(messageOf(error)) ? tookTooLong(timeoutMs) : error;
      })
      .finally(() => this.#ask("evaluating", false));
    if (!exceptionDetails) return result;
    const { name, message } = await this.#ask("exception", null, [result]);
    throw new BrokerError("SCRIPT_ERROR", `${name}: ${message}`, {
      remedy: pure
        ? "Check the expression. A hover runs nothing that may have side effects; context repl does."
        : "Check the expression against the frame's variables. The script is still paused.",
    });
  }

  #frame(frameId: number): Debugger.CallFrame {
    const frame = this.#context.frames[frameId - this.#context.firstFrameId];
    if (!frame) throw staleReference("frameId", frameId);
    return frame;
  }

  #ask<M extends AgentMethod>(
    method: M,
    request: RequestOf<M>,
    values: Runtime.RemoteObject[] = [],
  ) {
    const { inspector, firstFrameId } = this.#context;
    return askAgent<M>(inspector, this.#frame(firstFrameId), method, request, values);
  }
}

/** As in a browser's console, `{ a: 1 }` is an object, and not a block with a label. */
function asValue(expression: string): string {
  if (!/^\s*\{.*\}\s*$/s.test(expression)) return expression;
  try {
    new Script(`(${expression})`);
    return `(${expression})`;
  } catch {
    return expression;
  }
}

const shown = (page: debug.VariablePage): string => JSON.stringify(page);

const tookTooLong = (timeoutMs: number): BrokerError =>
  new BrokerError("TIMEOUT", `The expression was stopped after ${timeoutMs} ms.`, {
    remedy: "Look for an endless loop, or give a longer timeoutMs. The script is still paused.",
  });
