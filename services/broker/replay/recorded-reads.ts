import { BrokerError, staleReference } from "../../../protocols/errors.js";
import type { SessionEvent } from "../../../protocols/events/session.js";
import type * as debug from "../../../protocols/model/debug.js";
import type { Args, Result } from "../../../protocols/operations/index.js";
import { parseResult, type SessionCommand } from "../../../protocols/engine-requests.js";
import type { SessionProgram } from "../sessions/session-program.js";
import { exchangesIn, type Exchange } from "./exchanges.js";
import type { Recording } from "./recording.js";
import type { Waypoint, Timeline } from "./timeline.js";

type Kind = SessionCommand["kind"];
type ExchangeOf<K extends Kind> = Exchange & { command: Extract<SessionCommand, { kind: K }> };

export const notRecorded = (what: string): BrokerError =>
  new BrokerError("NOT_RECORDED", `${what} was not recorded at this point.`, {
    remedy:
      "A recording has each stop's stack and locals, and what was expanded or evaluated live.",
  });

/** What happened while the script stood at `waypoint`. */
function* eventsAt(timeline: Timeline, waypoint: Waypoint | undefined): Generator<SessionEvent> {
  for (const event of waypoint?.isStop ? timeline.between(waypoint.seq) : []) {
    if (["stopped", "resumed", "step.recorded"].includes(event.type)) return;
    yield event;
  }
}

/** What was read at one waypoint while the session was live, beyond the snapshot of that waypoint. */
export class RecordedReads {
  readonly snapshot: debug.Snapshot;
  readonly #exchanges: Exchange[];
  readonly #program: SessionProgram;

  constructor(
    snapshot: debug.Snapshot,
    { timeline, program }: Recording,
    waypoint: Waypoint | undefined,
  ) {
    this.snapshot = snapshot;
    this.#exchanges = [...exchangesIn(eventsAt(timeline, waypoint))];
    this.#program = program;
  }

  all<K extends Kind>(kind: K): ExchangeOf<K>[] {
    return this.#exchanges.filter((each): each is ExchangeOf<K> => each.command.kind === kind);
  }

  stackTrace(args: Args<"debug_stack_trace">): Result<"debug_stack_trace"> {
    const asked = this.all("stackTrace").find(
      ({ command: { threadId, start, count } }) =>
        threadId === args.threadId && start === args.start && count === args.count,
    );
    if (asked) return this.#program.stack(asked.result);
    const { frames, totalFrames, threadId } = this.snapshot;
    if ((args.threadId ?? threadId) !== threadId || args.start >= frames.length) {
      throw notRecorded("That part of the stack");
    }
    return { frames: frames.slice(args.start), total: totalFrames };
  }

  /** Undefined where the frame is of this point, but nobody looked into it. */
  scopes(frameId?: number): debug.Scope[] | undefined {
    if (frameId === undefined || frameId === this.snapshot.frames[0]?.id)
      return this.snapshot.scopes;
    const asked = this.all("scopes").find(({ command }) => command.frameId === frameId);
    if (asked) return parseResult("scopes", asked.result);
    if (!this.#mentions("id", frameId)) throw staleReference("frameId", frameId);
    return undefined;
  }

  variables({ variablesReference, start, count }: Args<"debug_variables">): debug.VariablePage {
    const same = this.#pages(variablesReference).find(
      (page) => page.start === start && page.count === count,
    );
    if (same) return { variables: same.variables, total: same.total };

    const { members, total } = this.members(variablesReference);
    if (total === undefined && !this.#mentions("variablesReference", variablesReference)) {
      throw staleReference("variablesReference", variablesReference);
    }
    const length = Math.max(0, Math.min(count, (total ?? Infinity) - start));
    const variables = Array.from({ length }, (_, at) => members.get(start + at)).filter(
      (each) => !!each,
    );
    if (total === undefined || variables.length < length) throw notRecorded("That page of members");
    return { variables, total };
  }

  /** The members that were read, by index, with how many there are if any were. */
  members(variablesReference: number): { members: Map<number, debug.Variable>; total?: number } {
    const pages = this.#pages(variablesReference);
    const members = new Map<number, debug.Variable>();
    for (const { start, variables } of pages.toReversed()) {
      variables.forEach((variable, at) => members.set(start + at, variable));
    }
    return { members, total: pages[0]?.total };
  }

  #pages(reference: number): (debug.VariablePage & { start: number; count: number })[] {
    const { scopes, locals, totalLocals } = this.snapshot;
    const own = { variables: locals, total: totalLocals, start: 0, count: locals.length };
    const asked = this.all("variables")
      .filter(({ command, error }) => command.variablesReference === reference && !error)
      .map(({ command, result }) => ({ ...command, ...parseResult("variables", result) }));
    return reference === scopes[0]?.variablesReference ? [own, ...asked] : asked;
  }

  /** Whether anything recorded here gave out this id, which tells unread from expired. */
  #mentions(field: "id" | "variablesReference", id: number): boolean {
    const recorded = JSON.stringify([this.snapshot, this.#exchanges.map(({ result }) => result)]);
    return new RegExp(`"${field}":${id}[,}]`).test(recorded);
  }
}
