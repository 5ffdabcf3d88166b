import { LRUCache } from "lru-cache";
import { limits, MiB } from "../../../protocols/limits.js";
import type { Frame, Snapshot, Variable } from "../../../protocols/model/debug.js";
import type { SessionProgram } from "../sessions/session-program.js";
import type { Waypoint, Timeline } from "./timeline.js";

/** Above any id that an engine gives, and within the 32 bits that editors allow. */
const FIRST_MADE_ID = 1_000_000_000;
const IDS_A_WAYPOINT = 64;
/** A statement holds only what changed, so every so often its locals are kept whole. */
const KEEP_EVERY = 32;
export const KEPT_LOCALS_BYTES = 4 * MiB;
const LOCAL_BYTES = 64;

/** What was on the stack and in the locals at each waypoint of a timeline. */
export class Snapshots {
  readonly #timeline: Timeline;
  readonly #program: SessionProgram;
  readonly #kept = new LRUCache<Waypoint, Variable[]>({
    maxSize: KEPT_LOCALS_BYTES,
    sizeCalculation: (locals) =>
      locals.reduce(
        (sum, { name, value }) => sum + name.length + value.length + LOCAL_BYTES,
        LOCAL_BYTES,
      ),
  });

  constructor(timeline: Timeline, program: SessionProgram) {
    this.#timeline = timeline;
    this.#program = program;
  }

  /** Undefined at the end of the session. */
  at(waypoint: Waypoint): Snapshot | undefined {
    if (waypoint.reason === "end") return undefined;
    if (waypoint.isStop) {
      const { commandId, ...snapshot } = this.#timeline.event<"stopped">(waypoint.seq).data;
      return snapshot;
    }
    const firstId = FIRST_MADE_ID + (waypoint.seq % 10_000_000) * IDS_A_WAYPOINT;
    const frames = this.#frames(waypoint).map((frame, at) => ({ ...frame, id: firstId + 1 + at }));
    const changed = new Set(this.#changedAt(waypoint));
    const locals = this.localsAt(waypoint).map((local) =>
      changed.has(local.name) ? { ...local, changed: true } : local,
    );
    return {
      reason: "step",
      frames,
      totalFrames: waypoint.depth,
      scopes: [{ name: "Local", variablesReference: firstId }],
      locals,
      totalLocals: locals.length,
      text: this.#program.lineAt(waypoint),
    };
  }

  localsAt(waypoint: Waypoint): Variable[] {
    const pending: Waypoint[] = [];
    let base: Waypoint | undefined = waypoint;
    for (; base && !base.isStop && !this.#kept.has(base); base = base.previous) pending.push(base);
    let locals = base ? (this.#kept.get(base) ?? this.#leftAt(base)) : [];

    for (const [at, step] of pending.reverse().entries()) {
      const { changed, removed = [] } = this.#timeline.event<"step.recorded">(step.seq).data;
      const byName = new Map(locals.map((local) => [local.name, local]));
      for (const name of removed) byName.delete(name);
      for (const local of changed) byName.set(local.name, local);
      locals = [...byName.values()];
      if (at % KEEP_EVERY === KEEP_EVERY - 1) this.#kept.set(step, locals);
    }
    return locals;
  }

  /** A stop's locals, without the marks and references that were only true of that stop. */
  #leftAt({ seq }: Waypoint): Variable[] {
    const { locals } = this.#timeline.event<"stopped">(seq).data;
    return locals.map(({ name, value, type }) => ({ name, value, type }));
  }

  /** Since the same call was last shown, which may be several statements of one line ago. */
  *#changedAt(waypoint: Waypoint): Generator<string> {
    for (let step: Waypoint | undefined = waypoint, seen = 0; step && seen < KEEP_EVERY; seen++) {
      const { changed, entered } = this.#timeline.event<"step.recorded">(step.seq).data;
      if (!entered) yield* changed.map(({ name }) => name);
      step = step.previous?.continuesLine ? step.previous : undefined;
    }
  }

  /** Each caller is where it was last seen, which is the statement that made the call. */
  #frames(top: Waypoint): Omit<Frame, "id">[] {
    const frames: Omit<Frame, "id">[] = [];
    for (
      let waypoint: Waypoint | undefined = top;
      waypoint && frames.length < limits.stopFrames;
      waypoint = waypoint.caller
    ) {
      if (waypoint.isStop) {
        frames.push(...this.#timeline.event<"stopped">(waypoint.seq).data.frames);
        break;
      }
      const { changed, removed, entered, depth, callers, ...frame } =
        this.#timeline.event<"step.recorded">(waypoint.seq).data;
      frames.push(frame);
      if (!waypoint.caller) frames.push(...this.#loggedCallers(waypoint));
    }
    return frames.slice(0, limits.stopFrames);
  }

  /** With no step at the depth below, the callers are those that this call was last logged with. */
  #loggedCallers(waypoint: Waypoint): Omit<Frame, "id">[] {
    if (waypoint.depth <= 1) return [];
    let earlier = waypoint;
    while (earlier.previous && !earlier.isStop) earlier = earlier.previous;
    return earlier.isStop
      ? this.#timeline.event<"stopped">(earlier.seq).data.frames.slice(1)
      : (this.#timeline.event<"step.recorded">(earlier.seq).data.callers ?? []);
  }
}
