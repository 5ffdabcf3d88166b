// A session's log, indexed so that the page can show any moment of it without asking the broker.
import type { DataOf } from "../../../../protocols/events/envelope.js";
import type { Breakpoint } from "../../../../protocols/model/breakpoints.js";
import type { Capability } from "../../../../protocols/engine-requests.js";
import type { Ending, SessionState, Snapshot } from "../../../../protocols/model/debug.js";
import type { Modal } from "../../../../protocols/model/dialogs.js";
import type { LoggedEvent } from "../../messages.js";
import { kindOf, type Kind, type TimelineMark, type Step } from "./timeline-marks.js";
import { OutputLog } from "./output-log.js";
import { countWhile, Track } from "./track.js";

/** Enough of a line of output to tell it by. */
const PREVIEW_CHARS = 200;

export interface SetBreakpoint extends Breakpoint {
  owner: string;
  source: string;
  /** Where it bound, once it has. */
  boundLine?: number | undefined;
}

export interface LoggedStop extends Snapshot {
  seq: number;
}

/** How the session stood at one moment. */
export interface SessionAtSeq {
  state: SessionState;
  /** The last one, also while the script runs and after it has ended. */
  stop: LoggedStop | undefined;
  /** The last statement that was recorded since that stop. */
  step: (Step & { seq: number }) | undefined;
  controller: string | null;
  breakpoints: SetBreakpoint[];
  modals: Modal[];
  isLinkUp: boolean;
}

export class History {
  readonly moments: TimelineMark[] = [];
  /** Clients and benches, in the order of their first moment. */
  readonly actors: string[] = [];
  readonly output = new OutputLog();
  created: DataOf<LoggedEvent, "session.created"> | undefined;
  capabilities: Capability[] = [];
  ending: Ending | undefined;
  lastSeq = 0;

  readonly #state = new Track<SessionState>("launching");
  readonly #stop = new Track<LoggedStop | undefined>(undefined);
  readonly #step = new Track<SessionAtSeq["step"]>(undefined);
  readonly #controller = new Track<string | null>(null);
  readonly #breakpoints = new Track<SetBreakpoint[]>([]);
  readonly #modals = new Track<Modal[]>([]);
  readonly #isLinkUp = new Track(true);
  readonly #evaluations = new Map<string, TimelineMark>();

  /** An event that it has is passed over. One that would leave a gap is a fault. */
  add(event: LoggedEvent): void {
    if (event.seq <= this.lastSeq) return;
    if (event.seq !== this.lastSeq + 1) throw new Error(`Event ${this.lastSeq + 1} is missing.`);
    this.lastSeq = event.seq;
    this.#note(event);
    this.#evolve(event);
  }

  sceneAt(seq: number): SessionAtSeq {
    return {
      state: this.#state.at(seq),
      stop: this.#stop.at(seq),
      step: this.#step.at(seq),
      controller: this.#controller.at(seq),
      breakpoints: this.#breakpoints.at(seq),
      modals: this.#modals.at(seq),
      isLinkUp: this.#isLinkUp.at(seq),
    };
  }

  /** Of the last moment at or before an event. */
  indexOf(seq: number): number {
    const upTo = countWhile(
      this.moments.length,
      (index) => (this.moments[index] as TimelineMark).event.seq <= seq,
    );
    return Math.max(0, upTo - 1);
  }

  /** The nearest moment in that direction at which the script stood on a line, or the last one. */
  nextStop(from: number, direction: 1 | -1): number {
    for (let index = from; ; index += direction) {
      const kind = this.moments[index + direction]?.kind;
      if (kind === undefined) return index;
      if (kind === "stop" || kind === "step") return index + direction;
    }
  }

  #note(event: LoggedEvent): void {
    const kind = kindOf(event);
    if (kind === undefined) return;
    if (event.type === "output") {
      // The output's own log can let go of the text. A slice that was not cloned would hold it.
      const text = structuredClone(event.data.entries[0]?.text.slice(0, PREVIEW_CHARS) ?? "");
      this.#addMoment({ ...event, data: { entries: [{ category: "", text }] } }, kind);
    } else {
      const moment = this.#addMoment(event, kind);
      if (event.type === "command.accepted" && event.data.command.kind === "evaluate") {
        this.#evaluations.set(event.data.commandId, moment);
      }
    }
  }

  #addMoment(event: LoggedEvent, kind: Kind): TimelineMark {
    const actor = event.client ?? event.actor;
    if (!this.actors.includes(actor)) this.actors.push(actor);
    const moment = { event, kind, lane: this.actors.indexOf(actor) };
    this.moments.push(moment);
    return moment;
  }

  #evolve({ type, data, seq }: LoggedEvent): void {
    const otherModals = (hwnd: number): Modal[] =>
      this.#modals.latest.filter((m) => m.hwnd !== hwnd);
    switch (type) {
      case "session.created":
        this.created = data;
        return this.#controller.set(seq, data.controller);
      case "session.started":
        this.capabilities = data.capabilities;
        return this.#state.set(seq, "running");
      case "resumed":
        return this.#state.set(seq, "running");
      case "stopped":
        this.#state.set(seq, "paused");
        this.#step.set(seq, undefined);
        return this.#stop.set(seq, { ...data, seq });
      case "step.recorded":
        return this.#step.set(seq, { ...data, seq });
      case "locals.changed":
        return this.#stop.set(seq, this.#stop.latest && { ...this.#stop.latest, ...data });
      case "session.ended":
        this.ending = data;
        this.#modals.set(seq, []);
        return this.#state.set(seq, "terminated");
      case "control.changed":
        return this.#controller.set(seq, data.to);
      case "output":
        return this.output.add(seq, data.entries);
      case "dialog.opened":
      case "dialog.changed":
        return this.#modals.set(seq, [...otherModals(data.hwnd), data]);
      case "dialog.closed":
        return this.#modals.set(seq, otherModals(data.hwnd));
      case "link.lost":
      case "link.restored":
        return this.#isLinkUp.set(seq, type === "link.restored");
      case "breakpoints.set":
        return this.#breakpoints.set(seq, replaced(this.#breakpoints.latest, data));
      case "breakpoints.bound":
        return this.#breakpoints.set(seq, bound(this.#breakpoints.latest, data));
      case "command.done":
        return this.#answer(data);
    }
  }

  #answer({ commandId, result }: DataOf<LoggedEvent, "command.done">): void {
    const moment = this.#evaluations.get(commandId);
    if (moment) moment.answer = (result as { result?: string } | undefined)?.result;
    this.#evaluations.delete(commandId);
  }
}

function replaced(
  all: SetBreakpoint[],
  { owner, source, breakpoints }: DataOf<LoggedEvent, "breakpoints.set">,
): SetBreakpoint[] {
  const others = all.filter((old) => old.owner !== owner || old.source !== source);
  const lineOf = (id: number): number | undefined => all.find((old) => old.id === id)?.boundLine;
  const fresh = breakpoints.map((set) => ({ ...set, owner, source, boundLine: lineOf(set.id) }));
  return [...others, ...fresh];
}

function bound(
  all: SetBreakpoint[],
  { bindings }: DataOf<LoggedEvent, "breakpoints.bound">,
): SetBreakpoint[] {
  return all.map((set) => {
    const binding = bindings.find(({ id }) => id === set.id);
    if (!binding) return set;
    return {
      ...set,
      boundLine: binding.verified ? binding.line : undefined,
      message: binding.message,
    };
  });
}
