import { checkSize, limits } from "../../../protocols/limits.js";
import type { Binding } from "../../../protocols/model/breakpoints.js";
import type { ResumeMode, Snapshot } from "../../../protocols/model/debug.js";
import type { BreakpointSet } from "../sessions/breakpoints.js";
import { noOutput } from "../sessions/output.js";
import type { SessionView } from "../sessions/stop-view.js";
import { bindInReplay } from "./breakpoints.js";
import type { Recording } from "./recording.js";
import type { Origin } from "./recordings.js";
import type { Point } from "./timeline.js";

export type Move = ResumeMode | "back" | "reverse";

/** All that a replay is, beside its recording. It is stored, so that it outlives a broker. */
export interface ReplayState {
  origin: Origin;
  owner: string;
  seq: number;
  /** Until some are set, the replay stops where the recorded session's did. */
  breakpoints: BreakpointSet[] | null;
  /** The replay came here by running to a breakpoint. */
  hit?: boolean;
}

/** Where the breakpoints that were last run to hit. It is costly to find, and goes with its recording. */
const lastHits = new WeakMap<
  Recording,
  { of: BreakpointSet[]; ofPoints: number; seqs: Set<number> }
>();

/** A place in a recording, and the ways to move it. It never touches a bench. */
export class ReplayCursor {
  readonly id: string;
  readonly recording: Recording;
  /** Changed in place, as calls at the same moment share it. */
  readonly state: ReplayState;

  constructor(id: string, recording: Recording, state: ReplayState) {
    this.id = id;
    this.recording = recording;
    this.state = state;
  }

  get point(): Point | undefined {
    const { timeline } = this.recording;
    return timeline.points[timeline.indexAt(this.state.seq)];
  }

  get view(): SessionView {
    const { point } = this;
    const { timeline, snapshots } = this.recording;
    const recorded = point && snapshots.at(point);
    const snapshot: Snapshot | undefined =
      recorded && this.state.hit ? { ...recorded, reason: "breakpoint" } : recorded;
    return {
      sessionId: this.id,
      state: snapshot ? "paused" : point ? "terminated" : "running",
      snapshot,
      ending: snapshot ? undefined : timeline.ending,
      output: point?.output ?? noOutput,
      modals: point?.modals,
      seq: point?.seq,
    };
  }

  seek(seq: number): void {
    const { timeline } = this.recording;
    this.state.seq = timeline.points[timeline.indexAt(seq)]?.seq ?? 0;
    this.state.hit = false;
  }

  /** Gives false if the recording ran out first, leaving the replay at that end of it. */
  move(move: Move): boolean {
    const { points } = this.recording.timeline;
    const from = this.point;
    if (!from) return false;
    const direction = move === "back" || move === "reverse" ? -1 : 1;
    const start = this.recording.timeline.indexAt(from.seq);

    let reached = from;
    for (let at = start + direction, point = points[at]; point; point = points[(at += direction)]) {
      reached = point;
      const hit = move !== "back" && move !== "into" && this.#isHit(point);
      if (!hit && !endsMove(move, from, point)) continue;
      const isOwn = this.state.breakpoints !== null && !endsMove(move, from, point);
      this.state.seq = point.seq;
      this.state.hit = isOwn && point.reason !== "exception";
      return true;
    }
    this.seek(reached.seq);
    return false;
  }

  setBreakpoints({ source, specs }: BreakpointSet): Binding[] {
    const others = this.state.breakpoints?.filter((set) => set.source !== source) ?? [];
    const breakpoints = specs.length > 0 ? [...others, { source, specs }] : others;
    const { length } = JSON.stringify(breakpoints);
    checkSize(
      "The text of a replay's breakpoints",
      length,
      limits.pageBytes,
      "Clear some of them.",
    );
    this.state.breakpoints = breakpoints;
    return specs.map((spec) => bindInReplay(this.recording, source, spec).binding);
  }

  #isHit({ seq, reason }: Point): boolean {
    const { breakpoints } = this.state;
    if (reason === "exception") return true;
    if (breakpoints === null) return reason === "breakpoint";
    // The recording of a live session grows.
    const ofPoints = this.recording.timeline.points.length;
    let hits = lastHits.get(this.recording);
    if (hits?.of !== breakpoints || hits.ofPoints !== ofPoints) {
      const seqs = breakpoints.flatMap(({ source, specs }) =>
        specs.flatMap((spec) => bindInReplay(this.recording, source, spec).seqs),
      );
      hits = { of: breakpoints, ofPoints, seqs: new Set(seqs) };
      lastHits.set(this.recording, hits);
    }
    return hits.seqs.has(seq);
  }
}

/** A step never passes a stop that the live session made, so that each of them can be reached. */
function endsMove(move: Move, from: Point, point: Point): boolean {
  if (point.reason === "end") return true;
  if (point.continuesLine) return false;
  switch (move) {
    case "into":
    case "back":
      return true;
    case "over":
      return point.isStop || point.depth <= from.depth;
    case "out":
      return point.depth < from.depth;
    case "continue":
    case "reverse":
      return false;
  }
}
