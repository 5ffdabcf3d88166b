import { dirname, resolve } from "node:path";
import { hasCode } from "../../../protocols/errors.js";
import type { BenchBinding, BenchBreakpoint } from "../../../protocols/model/breakpoints.js";
import { parseHitCondition } from "../../../protocols/model/hit-condition.js";
import type { ExceptionMode, Position } from "../../../protocols/model/debug.js";
import { baseName, matchPath, pathKey } from "../../../protocols/text/paths.js";
import type { AdapterConnection } from "./connection.js";
import type { DapBreakpoint, DapCapabilities } from "./messages.js";
import type { RunContext } from "./run-context.js";

/** The protocol leaves exception filters for each adapter to name; these are the names in use. */
const UNCAUGHT = /^(uncaught|unhandled)/i;
const THROWN = /^(all|raised|caught|(cpp_)?throw)$/i;

/** One breakpoint of the adapter's, and those of ours that it serves. */
interface Placed {
  serves: BenchBreakpoint[];
  state: DapBreakpoint;
}

interface SourceState {
  /** What was asked, as JSON, so that a source is not sent again unchanged. */
  asked: string;
  placed: Placed[];
}

const isPlain = (one: BenchBreakpoint): boolean =>
  !one.condition && !one.hitCondition && !one.logMessage;

const behaviourOf = ({ condition, hitCondition, logMessage }: BenchBreakpoint): string =>
  JSON.stringify([condition, hitCondition, logMessage]);

function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

const refused = (one: BenchBreakpoint, message: string): Placed => ({
  serves: [one],
  state: { verified: false, message },
});

/** The breakpoints of one DAP session. */
export class AdapterBreakpoints {
  readonly #run: RunContext;
  readonly #connection: AdapterConnection;
  readonly #can: DapCapabilities;
  readonly #sources = new Map<string, SourceState>();
  readonly #hits = new Map<number, number>();
  /** Late word on breakpoints, which can overtake the answer that gives their ids. */
  readonly #early = new Map<number, DapBreakpoint>();
  #exceptions: ExceptionMode | undefined;

  constructor(run: RunContext, connection: AdapterConnection, capabilities: DapCapabilities) {
    this.#run = run;
    this.#connection = connection;
    this.#can = capabilities;
  }

  async set(breakpoints: BenchBreakpoint[], exceptions: ExceptionMode): Promise<void> {
    const bySource = groupBy(breakpoints, ({ source }) => this.#pathOf(source));
    const paths = new Set([...this.#sources.keys(), ...bySource.keys()]);
    await Promise.all([...paths].map((path) => this.#setIn(path, bySource.get(path) ?? [])));
    this.#early.clear();
    await this.#setExceptions(exceptions);
  }

  /** Takes the adapter's later word on a breakpoint, and tells whether it is one of ours. */
  update(change: DapBreakpoint): boolean {
    if (change.id === undefined) return false;
    const placed = this.#placed().find(({ state }) => state.id === change.id);
    if (placed) placed.state = { ...change, line: change.line ?? placed.state.line };
    else this.#early.set(change.id, change);
    return placed !== undefined;
  }

  bindings(): BenchBinding[] {
    return this.#placed().flatMap(({ serves, state }) =>
      serves.map(({ id, source, line }) => {
        if (!state.verified) return { id, verified: false, message: state.message };
        const at = { source, line: state.line ?? line, column: state.column || 1 };
        return { id, verified: true, at };
      }),
    );
  }

  /**
   * Counts a stop at a breakpoint. Gives the ids of ours that it is for, or undefined if it is
   * for none because their hit conditions, which we keep, do not hold yet.
   */
  hit(adapterIds: number[] | undefined, at: Position | undefined): number[] | undefined {
    const candidates = this.#placed().flatMap(({ serves, state }) =>
      serves.filter((one) =>
        adapterIds?.length && state.id !== undefined
          ? adapterIds.includes(state.id)
          : this.#isAt(one, state, at),
      ),
    );
    const due = candidates.filter((one) => {
      if (!this.#countsHitsOf(one)) return true;
      const hits = (this.#hits.get(one.id) ?? 0) + 1;
      this.#hits.set(one.id, hits);
      return parseHitCondition(one.hitCondition ?? "")?.(hits);
    });
    return candidates.length > 0 && due.length === 0 ? undefined : due.map(({ id }) => id);
  }

  /** The ids of the breakpoints here that stop the program whenever it comes by. */
  plainAt(at: Position | undefined): number[] {
    return this.#placed()
      .flatMap(({ serves, state }) => serves.filter((one) => this.#isAt(one, state, at)))
      .filter(isPlain)
      .map(({ id }) => id);
  }

  #isAt({ source, line }: BenchBreakpoint, state: DapBreakpoint, at?: Position): boolean {
    if (!state.verified || at?.line !== (state.line ?? line)) return false;
    return pathKey(this.#pathOf(source)) === pathKey(at.source);
  }

  #placed(): Placed[] {
    return [...this.#sources.values()].flatMap(({ placed }) => placed);
  }

  #pathOf(source: string): string {
    const { program } = this.#run.launch;
    // The adapter may be on another machine, whose absolute paths look like none of ours.
    if (/^([\\/]|[A-Za-z]:)/.test(source)) return source;
    return matchPath(source, [program]) ?? resolve(dirname(program), source);
  }

  /** With a condition as well, adapters disagree on which hits count; so we count those too. */
  #countsHitsOf({ hitCondition, condition, logMessage }: BenchBreakpoint): boolean {
    if (!hitCondition || logMessage) return false;
    const native = this.#can.supportsHitConditionalBreakpoints && !this.#run.preset.miscountsHits;
    return !native || Boolean(condition);
  }

  #obstacleTo({ condition, hitCondition, logMessage }: BenchBreakpoint): string | undefined {
    if (condition && !this.#can.supportsConditionalBreakpoints) {
      return "This adapter has no conditional breakpoints.";
    }
    if (logMessage && !this.#can.supportsLogPoints) return "This adapter has no logpoints.";
    if (hitCondition && !parseHitCondition(hitCondition)) {
      return "Write the hit condition as 3, >=3 or %3.";
    }
    const counts = this.#can.supportsHitConditionalBreakpoints && !this.#run.preset.miscountsHits;
    if (hitCondition && logMessage && !counts)
      return "This adapter cannot count a logpoint's hits.";
    return undefined;
  }

  /** Adapters keep one breakpoint a line, and two clients may each have set one there. */
  #arrange(wanted: BenchBreakpoint[]): { lines: BenchBreakpoint[][]; left: Placed[] } {
    const left: Placed[] = [];
    const possible = wanted.filter((one) => {
      const obstacle = this.#obstacleTo(one);
      if (obstacle) left.push(refused(one, obstacle));
      return !obstacle;
    });
    const lines = [...groupBy(possible, ({ line }) => String(line)).values()].map((rivals) => {
      const [first, ...others] = rivals.toSorted((a, b) => Number(isPlain(b)) - Number(isPlain(a)));
      if (!first) return [];
      const served = (one: BenchBreakpoint): boolean =>
        behaviourOf(one) === behaviourOf(first) || (isPlain(first) && !one.logMessage);
      for (const one of others.filter((other) => !served(other))) {
        left.push(refused(one, "The adapter takes one breakpoint a line, and this line has one."));
      }
      return [first, ...others.filter(served)];
    });
    return { lines, left };
  }

  #toDap(one: BenchBreakpoint): object {
    const { line, column, condition, logMessage } = one;
    // A bare number means "from then on" to some adapters; "== 3" means the same to all.
    const hits = one.hitCondition?.trim().replace(/^=*\s*(?=\d)/, "== ");
    const hitCondition = this.#countsHitsOf(one) ? undefined : hits;
    return { line, column, condition, hitCondition, logMessage };
  }

  async #setIn(path: string, wanted: BenchBreakpoint[]): Promise<void> {
    const asked = JSON.stringify(wanted);
    if (this.#sources.get(path)?.asked === asked) return;
    const { lines, left } = this.#arrange(wanted);
    const breakpoints = lines.flatMap(([first]) => (first ? this.#toDap(first) : []));
    const states = await this.#connection
      .ask("setBreakpoints", { source: { path, name: baseName(path) }, breakpoints })
      .then(
        (reply) => reply.breakpoints,
        (error: unknown): DapBreakpoint[] => {
          if (!this.#connection.open || !hasCode(error, "ENGINE_FAILED")) throw error;
          return lines.map(() => ({ verified: false, message: error.message }));
        },
      );
    const placed = lines.map((serves, index) => {
      const state = states[index] ?? { verified: false };
      return { serves, state: this.#early.get(state.id ?? NaN) ?? state };
    });
    if (wanted.length === 0) this.#sources.delete(path);
    else this.#sources.set(path, { asked, placed: [...placed, ...left] });
  }

  async #setExceptions(mode: ExceptionMode): Promise<void> {
    const offered = this.#can.exceptionBreakpointFilters ?? [];
    if (mode === this.#exceptions || offered.length === 0) return;
    const filters = offered
      .filter(({ filter, default: usual }) =>
        THROWN.test(filter) ? mode === "all" : mode !== "none" && (usual || UNCAUGHT.test(filter)),
      )
      .map(({ filter }) => filter);
    await this.#connection.send("setExceptionBreakpoints", { filters });
    this.#exceptions = mode;
  }
}
