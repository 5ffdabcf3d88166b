import type { Debugger } from "node:inspector";
import { Script } from "node:vm";
import { messageOf } from "../../../../protocols/errors.js";
import { parseHitCondition } from "../../../../protocols/model/hit-condition.js";
import type { BenchBinding, BenchBreakpoint } from "../../../../protocols/model/breakpoints.js";
import { baseName, pathKey } from "../../../../protocols/text/paths.js";
import { AGENT } from "../messages.js";
import type { V8Inspector } from "./inspector.js";
import type { LoadedScript, Paused } from "./loaded-script.js";
import { compare, placeOf, v8Position, type Place } from "./places.js";

interface Wanted {
  place: Place;
  breakpoints: BenchBreakpoint[];
}

interface Placed {
  breakpointId: string;
  /** Empty if all of ours there are plain. */
  condition: string;
  ids: number[];
}

/**
 * V8 allows one breakpoint in a place, so each of its breakpoints stands for all of ours there. Its
 * condition asks the agent, which counts, logs and decides without the cost of a pause. Plain ones
 * get no condition: V8 takes one for false if the stack is too full to run it.
 */
export class V8Breakpoints {
  readonly #inspector: V8Inspector;
  readonly #script: LoadedScript;
  /** V8's breakpoints, by place. */
  readonly #set = new Map<string, Placed>();

  constructor(inspector: V8Inspector, script: LoadedScript) {
    this.#inspector = inspector;
    this.#script = script;
  }

  async replace(breakpoints: BenchBreakpoint[]): Promise<BenchBinding[]> {
    const bound = await Promise.all(breakpoints.map((each) => this.#bind(each)));
    const wanted = new Map<string, Wanted>();
    for (const [index, breakpoint] of breakpoints.entries()) {
      const place = bound[index]?.place;
      if (!place) continue;
      const others = wanted.get(place.join())?.breakpoints ?? [];
      wanted.set(place.join(), { place, breakpoints: [...others, breakpoint] });
    }
    await this.#apply(wanted);
    return bound.map(({ binding }) => binding);
  }

  /** Tests the breakpoint on a statement that V8 had reached before it was set. */
  async hitAt({ callFrames: [top] }: Paused): Promise<string[]> {
    const here = top && this.#set.get(placeOf(top.location).join());
    if (!here) return [];
    if (!here.condition) return [here.breakpointId];
    const { result } = await this.#inspector.call<Debugger.EvaluateOnCallFrameReturnType>(
      "Debugger.evaluateOnCallFrame",
      { callFrameId: top.callFrameId, expression: here.condition },
    );
    return result.value === true ? [here.breakpointId] : [];
  }

  /** The ids of the plain breakpoints that caused a pause. The agent knows the others. */
  plainHits({ hitBreakpoints = [] }: Paused): number[] {
    return [...this.#set.values()]
      .filter(({ breakpointId, condition }) => !condition && hitBreakpoints.includes(breakpointId))
      .flatMap(({ ids }) => ids);
  }

  /** Leaves alone what has not changed, so that a running script misses none of it. */
  async #apply(wanted: Map<string, Wanted>): Promise<void> {
    for (const [key, placed] of this.#set) {
      const { breakpoints } = wanted.get(key) ?? {};
      if (breakpoints && placed.condition === conditionOf(breakpoints)) {
        placed.ids = idsOf(breakpoints);
        continue;
      }
      this.#set.delete(key);
      this.#inspector.send("Debugger.removeBreakpoint", { breakpointId: placed.breakpointId });
    }
    const missing = [...wanted].filter(([key]) => !this.#set.has(key));
    const adding = missing.map(async ([key, { place, breakpoints }]) => {
      const condition = conditionOf(breakpoints);
      const { breakpointId } = await this.#inspector.call<Debugger.SetBreakpointReturnType>(
        "Debugger.setBreakpoint",
        { location: { scriptId: this.#script.id, ...v8Position(place) }, condition },
      );
      this.#set.set(key, { condition, breakpointId, ids: idsOf(breakpoints) });
    });
    await Promise.all(adding);
  }

  async #bind(breakpoint: BenchBreakpoint): Promise<{ binding: BenchBinding; place?: Place }> {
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
    return { binding, place };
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

const idsOf = (breakpoints: BenchBreakpoint[]): number[] => breakpoints.map(({ id }) => id);

const isPlain = ({ condition, hitCondition, logMessage }: BenchBreakpoint): boolean =>
  !condition?.trim() && !hitCondition && !logMessage;

const conditionOf = (breakpoints: BenchBreakpoint[]): string =>
  breakpoints.every(isPlain) ? "" : `${AGENT}.hit([${breakpoints.map(testOf).join(",")}])`;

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
