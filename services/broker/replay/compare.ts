import { setImmediate } from "node:timers/promises";
import { BrokerError } from "../../../protocols/errors.js";
import type { Result } from "../../../protocols/operations/index.js";
import type { Difference } from "../../../protocols/operations/replay.js";
import { baseName } from "../../../protocols/paths.js";
import { clip } from "../../../protocols/text.js";
import { Alignment, type Version } from "./alignment.js";
import { evaluationsOf, legsOf, productsOf, type Leg } from "./legs.js";
import type { Recording } from "./recordings.js";
import type { Point, Timeline } from "./timeline.js";

type Verdict = Result<"session_compare">;
type Sides<T> = { a: T; b: T };

/** Below this share of lines in common, two scripts are not versions of one. */
const LEAST_LIKENESS = 0.3;
const LEGS_A_TURN = 500;
const NUMBER = /(-?\d+\.?\d*(?:e[+-]?\d+)?)/i;

export const notComparable = (why: string): BrokerError =>
  new BrokerError("NOT_COMPARABLE", `The recordings cannot be compared: ${why}.`, {
    remedy:
      "Record both with the same commands, or let session_check repeat one on the other's script.",
  });

export function versionOf({ program, timeline }: Pick<Recording, "program" | "timeline">): Version {
  const { launch } = timeline.created.data;
  return { program, entry: launch.program, script: launch.bundle?.script.path ?? launch.program };
}

/** Equal, but that their numbers may differ by `tolerance`. */
export function agree(a: string, b: string, tolerance: number): boolean {
  if (a === b || tolerance === 0) return a === b;
  const [left, right] = [a.split(NUMBER), b.split(NUMBER)];
  const close = (part: string, at: number): boolean =>
    at % 2 === 0 ? part === right[at] : Math.abs(Number(part) - Number(right[at])) <= tolerance;
  return left.length === right.length && left.every(close);
}

/** `rerun`: b repeats a's commands, so any parting of their ways is the script's doing. */
export async function compare(
  { a, b }: Sides<Recording>,
  { tolerance, rerun = false }: { tolerance: number; rerun?: boolean },
): Promise<Verdict> {
  const alignment = new Alignment(versionOf(a), versionOf(b));
  if (!rerun) checkComparable({ a, b }, alignment);
  const withStatements = haveLikeStatements([a.timeline, b.timeline]);
  // A rerun goes no further than the last stop, though statements may have been recorded after it.
  const lastSeq = rerun ? ([...legsOf(a.timeline, false)].at(-1)?.point.seq ?? 0) : Infinity;
  const others = legsOf(b.timeline, withStatements);

  let compared = 0;
  for (const leg of legsOf(a.timeline, withStatements)) {
    if (leg.point.seq > lastSeq) break;
    const other = others.next().value as Leg | undefined;
    if (!other) return { same: false, compared, difference: oneEnded("b", leg.point, rerun) };
    if (!rerun && leg.move !== other.move && !withStatements) {
      throw notComparable(
        `after ${compared} stops that agree, one was given ${leg.move} and the other ${other.move}`,
      );
    }
    if ([...leg.events, ...other.events].some(({ type }) => type === "gap")) {
      throw notComparable("one of them lost output, as its gap event says");
    }
    const legs = { a: leg, b: other };
    const difference =
      productDifference(legs, tolerance) ??
      pathDifference({ a, b }, legs, alignment) ??
      valueDifference({ a, b }, legs, tolerance);
    if (difference?.kind === "path" && !rerun) checkSameBreakpoints({ a, b }, legs, alignment);
    if (difference) return { same: false, compared, difference };
    if (++compared % LEGS_A_TURN === 0) await setImmediate();
  }
  const extra = rerun ? undefined : (others.next().value as Leg | undefined);
  if (extra) oneEnded("a", extra.point, rerun);
  if (compared === 0) throw notComparable("the first has no stop, and did not run to its end");
  return { same: true, compared };
}

/** Each bench has its own cap, and a pause may stop the script in the middle of a statement. */
function haveLikeStatements(timelines: Timeline[]): boolean {
  const [capA, capB] = timelines.map(
    (timeline) =>
      timeline.cappedAt && timeline.event<"steps.capped">(timeline.cappedAt).data.recorded,
  );
  const ranUndisturbed = ({ created, points }: Timeline): boolean =>
    created.data.launch.recordSteps && !points.some(({ reason }) => reason === "pause");
  return capA === capB && timelines.every(ranUndisturbed);
}

function checkComparable({ a, b }: Sides<Recording>, alignment: Alignment): void {
  const [left, right] = [a.timeline.created.data, b.timeline.created.data];
  if (left.engine.kind !== right.engine.kind) {
    throw notComparable(
      `one ran on the engine ${left.engine.name} and the other on ${right.engine.name}`,
    );
  }
  const [nameA, nameB] = [left, right].map(({ launch }) => baseName(launch.program));
  const hasText = left.launch.bundle && right.launch.bundle;
  if (nameA !== nameB && (!hasText || alignment.likeness < LEAST_LIKENESS)) {
    throw notComparable(`${nameA} and ${nameB} are different programs`);
  }
  if (left.launch.stopOnEntry !== right.launch.stopOnEntry) {
    throw notComparable("only one of them stopped on entry");
  }
}

/** A stop at a breakpoint that the other never had says nothing about the script. */
function checkSameBreakpoints(
  { a, b }: Sides<Recording>,
  legs: Sides<Leg>,
  alignment: Alignment,
): void {
  const setUpTo = (
    { timeline }: Recording,
    { point }: Leg,
    follow: Alignment["follow"],
  ): string => {
    const sets = new Map<string, string[]>();
    for (const { type, data } of timeline.between(0, point.seq)) {
      if (type !== "breakpoints.set") continue;
      const specs = data.breakpoints.map(({ spec }) => ({
        ...spec,
        ...follow({ ...data, line: spec.line }),
      }));
      sets.set(
        `${data.owner} ${data.source}`,
        specs.map((spec) => JSON.stringify(spec)),
      );
    }
    return [...new Set([...sets.values()].flat())].sort().join();
  };
  const before = setUpTo(a, legs.a, (line) => alignment.follow(line));
  if (before !== setUpTo(b, legs.b, ({ source, line }) => ({ source, line }))) {
    throw notComparable("their breakpoints differ");
  }
}

function oneEnded(side: "a" | "b", missed: Point, rerun: boolean): Difference {
  if (!rerun)
    throw notComparable(`${side} was cut off where the other goes on, and they agree until then`);
  const message = `The script did not get as far as ${placeOf(missed)}.`;
  return { kind: "path", message, a: sideOf(missed, placeOf(missed)) };
}

const placeOf = ({ reason, source, line }: Point): string =>
  reason === "end" ? "its end" : `${baseName(source)}:${line}`;

const sideOf = ({ seq, source, line, reason }: Point, value: string): Difference["a"] => ({
  seq,
  ...(reason !== "end" && { source, line }),
  value: clip(value, 500),
});

function differenceOf(
  kind: Difference["kind"],
  name: string,
  legs: Sides<Leg>,
  values: Sides<string>,
): Difference {
  const [a, b] = [sideOf(legs.a.point, values.a), sideOf(legs.b.point, values.b)];
  const message = `By ${placeOf(legs.b.point)}, ${name} is ${b?.value} where it was ${a?.value}.`;
  return { kind, name, message, a, b };
}

function productDifference(legs: Sides<Leg>, tolerance: number): Difference | undefined {
  // Where the ways part, what was printed on each is only a consequence.
  if ((legs.a.point.reason === "end") !== (legs.b.point.reason === "end")) return undefined;
  const [left, right] = [productsOf(legs.a), productsOf(legs.b)];
  for (const name of new Set([...left.keys(), ...right.keys()])) {
    const [linesA = [], linesB = []] = [left, right].map((made) => made.get(name)?.split("\n"));
    for (let at = 0; at < Math.max(linesA.length, linesB.length); at++) {
      const [a, b] = [linesA[at], linesB[at]];
      if (a !== undefined && b !== undefined && agree(a, b, tolerance)) continue;
      const shown = (line?: string): string =>
        line === undefined ? "nothing" : JSON.stringify(line);
      return differenceOf("output", name, legs, { a: shown(a), b: shown(b) });
    }
  }
  return undefined;
}

function pathDifference(
  both: Sides<Recording>,
  legs: Sides<Leg>,
  alignment: Alignment,
): Difference | undefined {
  const [from, to] = [legs.a.point, legs.b.point];
  const outcome = ({ timeline, snapshots }: Recording, point: Point): string => {
    if (point.reason === "end")
      return `${timeline.ending?.reason} (exit code ${timeline.ending?.exitCode ?? "none"})`;
    const thrown = point.reason === "exception" ? snapshots.at(point)?.exception : undefined;
    return thrown ? `${thrown.name}: ${thrown.message}` : "no exception";
  };
  const outcomes = { a: outcome(both.a, from), b: outcome(both.b, to) };
  if (from.reason === "end" && to.reason === "end") {
    return outcomes.a === outcomes.b
      ? undefined
      : differenceOf("ending", "the ending", legs, outcomes);
  }
  const expected = alignment.follow(from);
  if (expected.source === to.source && expected.line === to.line && from.depth === to.depth) {
    return outcomes.a === outcomes.b
      ? undefined
      : differenceOf("path", "the exception", legs, outcomes);
  }
  const why = to.reason === "exception" ? ` (${outcomes.b})` : "";
  const message = `The script came to ${placeOf(to)}${why} where it had come to ${placeOf(from)}.`;
  return { kind: "path", message, a: sideOf(from, placeOf(from)), b: sideOf(to, placeOf(to)) };
}

/** Only names that both have: a new or renamed local changes no result. */
function valueDifference(
  both: Sides<Recording>,
  legs: Sides<Leg>,
  tolerance: number,
): Difference | undefined {
  const valuesOf = ({ snapshots }: Recording, leg: Leg): Map<string, string> => {
    const locals = leg.point.reason === "end" ? [] : snapshots.localsAt(leg.point);
    // A function's display is its text, which the path already judges.
    const data = locals.filter(({ type }) => type !== "function");
    return new Map([
      ...evaluationsOf(leg),
      ...data.map(({ name, value }) => [name, value] as const),
    ]);
  };
  const right = valuesOf(both.b, legs.b);
  for (const [name, a] of valuesOf(both.a, legs.a)) {
    const b = right.get(name);
    if (b !== undefined && !agree(a, b, tolerance))
      return differenceOf("value", name, legs, { a, b });
  }
  return undefined;
}
