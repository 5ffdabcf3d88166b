import type { Debugger } from "node:inspector";
import { Script } from "node:vm";
import { messageOf } from "../../../../protocols/errors.js";
import { parseHitCondition } from "../../../../protocols/hit-condition.js";
import type { BenchBinding, BenchBreakpoint } from "../../../../protocols/model/breakpoints.js";
import { baseName, pathKey } from "../../../../protocols/paths.js";
import { AGENT } from "../messages.js";
import type { Inspector } from "./inspector.js";
import type { LoadedScript, Paused } from "./loaded-script.js";
import { compare, placeOf, v8Position, type Place } from "./places.js";

interface Wanted {
  place: Place;
  tests: string[];
}

/**
 * V8 allows one breakpoint in a place, so each of its breakpoints stands for all of ours there. Its
 * condition asks the agent, which counts, logs and decides without the cost of a pause.
 */
export class Breakpoints {
  readonly #inspector: Inspector;
  readonly #script: LoadedScript;
  /** V8's breakpoints, by place. */
  readonly #set = new Map<string, { condition: string; breakpointId: string }>();

  constructor(inspector: Inspector, script: LoadedScript) {
    this.#inspector = inspector;
    this.#script = script;
  }

  async replace(breakpoints: BenchBreakpoint[]): Promise<BenchBinding[]> {
    const bound = await Promise.all(breakpoints.map((each) => this.#bind(each)));
    const wanted = new Map<string, Wanted>();
    for (const { place, test } of bound) {
      if (!place || !test) continue;
      const tests = [...(wanted.get(place.join())?.tests ?? []), test];
      wanted.set(place.join(), { place, tests });
    }
    await this.#apply(wanted);
    return bound.map(({ binding }) => binding);
  }

  /** Tests the breakpoint on a statement that V8 had reached before it was set. */
  async hitAt({ callFrames: [top] }: Paused): Promise<string[]> {
    const here = top && this.#set.get(placeOf(top.location).join());
    if (!here) return [];
    const { result } = await this.#inspector.call<Debugger.EvaluateOnCallFrameReturnType>(
      "Debugger.evaluateOnCallFrame",
      { callFrameId: top.callFrameId, expression: here.condition },
    );
    return result.value === true ? [here.breakpointId] : [];
  }

  /** Leaves alone what has not changed, so that a running script misses none of it. */
  async #apply(wanted: Map<string, Wanted>): Promise<void> {
    for (const [key, { condition, breakpointId }] of this.#set) {
      if (condition === conditionOf(wanted.get(key)?.tests ?? [])) continue;
      this.#set.delete(key);
      this.#inspector.send("Debugger.removeBreakpoint", { breakpointId });
    }
    const missing = [...wanted].filter(([key]) => !this.#set.has(key));
    const adding = missing.map(async ([key, { place, tests }]) => {
      const condition = conditionOf(tests);
      const { breakpointId } = await this.#inspector.call<Debugger.SetBreakpointReturnType>(
        "Debugger.setBreakpoint",
        { location: { scriptId: this.#script.id, ...v8Position(place) }, condition },
      );
      this.#set.set(key, { condition, breakpointId });
    });
    await Promise.all(adding);
  }

  async #bind(
    breakpoint: BenchBreakpoint,
  ): Promise<{ binding: BenchBinding; place?: Place; test?: string }> {
    const { id, source, line, column = 1 } = breakpoint;
    const refused = (message: string) => ({ binding: { id, verified: false, message } });
    const { path } = this.#script.program;
    if (pathKey(source) !== pathKey(path)) {
      return refused(`${baseName(source)} is not part of ${baseName(path)}.`);
    }
    const fault = faultIn(breakpoint);
    if (fault) return refused(fault);
    const place = await this.#firstStatementFrom([line, column]);
    if (!place) return refused(`Line ${line} is past the last statement of ${baseName(path)}.`);

    const moved = `Line ${line} has no statement, so the breakpoint moved to line ${place[0]}.`;
    const at = { source: path, line: place[0], column: place[1] };
    const binding = { id, verified: true, at, ...(place[0] !== line && { message: moved }) };
    return { binding, place, test: testOf(breakpoint) };
  }

  /** V8 compiles every function in the range that it is asked about, so begin with a short one. */
  async #firstStatementFrom(start: Place): Promise<Place | undefined> {
    const { id: scriptId, end: last } = this.#script;
    if (compare(start, last) >= 0) return undefined;
    const [line, column] = start;
    const ends: Place[] = [[line, column + 200], [line + 1, 1], [line + 50, 1], last];
    for (const end of ends) {
      const { locations } = await this.#inspector.call<Debugger.GetPossibleBreakpointsReturnType>(
        "Debugger.getPossibleBreakpoints",
        { start: { scriptId, ...v8Position(start) }, end: { scriptId, ...v8Position(end) } },
      );
      const places = locations.filter((at) => this.#script.kindOf(at) === "statement").map(placeOf);
      if (places.length > 0) return places.sort(compare)[0];
    }
    return undefined;
  }
}

const conditionOf = (tests: string[]): string => `${AGENT}.hit([${tests.join(",")}])`;

const thunk = (expression: string): string => `() => (${expression}\n)`;

/** Text and expressions by turns. An expression may hold one more level of braces. */
const logParts = (message: string): string[] => message.split(/\{((?:[^{}]|\{[^{}]*\})+)\}/);

function faultIn({
  condition,
  hitCondition,
  logMessage = "",
}: BenchBreakpoint): string | undefined {
  if (hitCondition && !parseHitCondition(hitCondition)) {
    return `"${hitCondition}" is not a hit condition, such as 3, >=3 or %3.`;
  }
  const logged = logParts(logMessage).filter((_, index) => index % 2 === 1);
  for (const expression of condition?.trim() ? [condition, ...logged] : logged) {
    try {
      new Script(thunk(expression));
    } catch (error) {
      return `"${expression}" is not an expression: ${messageOf(error)}.`;
    }
  }
  return undefined;
}

/** The source of a BreakpointTest. */
function testOf({ id, condition, hitCondition, logMessage }: BenchBreakpoint): string {
  const log = logParts(logMessage ?? "").map((part, index) =>
    index % 2 === 1 ? thunk(part) : JSON.stringify(part),
  );
  const members = [
    `id: ${id}`,
    `condition: ${condition?.trim() ? thunk(condition) : "null"}`,
    `hitCondition: ${JSON.stringify(hitCondition ?? "")}`,
    `log: ${logMessage ? `[${log.join(",")}]` : "null"}`,
  ];
  return `{${members.join(",")}}`;
}
