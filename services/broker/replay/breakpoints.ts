// Breakpoints in a replay: which of a recording's points each one hits.
import type { Expression, PrivateIdentifier } from "acorn";
import { parseHitCondition, type Binding, type BreakpointSpec } from "../../../protocols/model/breakpoints.js";
import type { Variable } from "../../../protocols/model/debug.js";
import { parseExpression } from "./evaluate.js";
import type { Recording } from "./recordings.js";
import type { Point } from "./timeline.js";

type Value = number | string | boolean | undefined;

const comparisons: Record<string, (a: NonNullable<Value>, b: NonNullable<Value>) => boolean> = {
  "==": (a, b) => a === b,
  "===": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "!==": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

/** A local's value, where its display text is all of it. */
function primitive({ value }: Variable): Value {
  try {
    const parsed: unknown = JSON.parse(value);
    return typeof parsed === "object" ? undefined : (parsed as Value);
  } catch {
    return undefined;
  }
}

/** Undefined wherever the answer would be a guess. */
function valueOf(node: Expression | PrivateIdentifier, locals: Variable[]): Value {
  switch (node.type) {
    case "Literal":
      return typeof node.value === "object" || typeof node.value === "bigint" ? undefined : node.value;
    case "Identifier": {
      const local = locals.find(({ name }) => name === node.name);
      return local && primitive(local);
    }
    case "UnaryExpression": {
      const value = valueOf(node.argument, locals);
      if (value === undefined) return undefined;
      return { "!": !value, "-": -Number(value) }[node.operator as string];
    }
    case "LogicalExpression": {
      const left = valueOf(node.left, locals);
      if (left === undefined || node.operator === "??") return undefined;
      return Boolean(left) === (node.operator === "&&") ? valueOf(node.right, locals) : left;
    }
    case "BinaryExpression": {
      const [left, right] = [valueOf(node.left, locals), valueOf(node.right, locals)];
      if (left === undefined || right === undefined || typeof left !== typeof right) return undefined;
      return comparisons[node.operator]?.(left, right);
    }
    default:
      return undefined;
  }
}

/** The seqs at which a breakpoint stops the replay, in order, with what to tell its owner. */
export function bindInReplay(
  { timeline, snapshots }: Recording,
  source: string,
  { line, condition, hitCondition, logMessage }: BreakpointSpec,
): { binding: Binding; seqs: number[] } {
  const unbound = (message: string) => ({ binding: { line, verified: false, message }, seqs: [] });
  if (logMessage !== undefined) return unbound("A replay prints nothing new, so it has no logpoints.");

  // A line is entered once, however many statements or stops it has.
  const enters = (point: Point): boolean =>
    point.source === source && point.line === line && (point.isStop || !point.continuesLine);
  let points = timeline.points.filter(enters);
  if (points.length === 0) {
    return unbound("Nothing was recorded on this line. A launch with recordSteps records every line that runs.");
  }

  if (condition) {
    const tree = parseExpression(condition);
    const verdicts = points.map((point) => tree && valueOf(tree, snapshots.localsAt(point)));
    if (verdicts.includes(undefined)) {
      return unbound("In a replay, a condition can only compare recorded locals with numbers, strings and each other.");
    }
    points = points.filter((_, at) => verdicts[at]);
  }
  const isHit = (hitCondition && parseHitCondition(hitCondition)) || (() => true);
  const seqs = points.filter((_, at) => isHit(at + 1)).map(({ seq }) => seq);
  return { binding: { line, verified: true }, seqs };
}
