import { BrokerError } from "../../protocols/errors.js";
import { limits } from "../../protocols/limits.js";
import type { CommandOf } from "../../protocols/engine-requests.js";
import { rangeHolds, type BenchSnapshot, type Range } from "../../protocols/model/debug.js";
import type { EngineRun } from "../engines/engine.js";
import type { Reporter } from "../link/reporter.js";
import { Changes } from "./changes.js";

/** The generated code in which a step is not to stop. */
type Passage = Partial<Record<"through" | "gaps", Range[] | undefined>>;

interface Move extends Passage {
  /** Kept until a report has settled the command. */
  commandId: string | undefined;
  command: CommandOf<"resume">;
  from: BenchSnapshot;
  steps: number;
  pauseWanted?: boolean;
  timer?: NodeJS.Timeout;
}

/** A stop that comes within this is the only report of its step. */
const QUIET_MS = 50;

/** Code with no source may be a long loop, which is not to be crossed statement by statement. */
const STEPS_IN_GAPS = 1000;

/** Moves a script from stop to stop, and reports only the stops that a user would count. */
export class LineStepper {
  /** Whether the engine is recording statements. It leaves out those that it stops at. */
  isRecording = false;

  readonly #run: EngineRun;
  readonly #reporter: Reporter;
  readonly #changes = new Changes();
  #stop: BenchSnapshot | undefined;
  #move: Move | undefined;

  constructor(run: EngineRun, reporter: Reporter) {
    this.#run = run;
    this.#reporter = reporter;
  }

  async resume(
    commandId: string,
    command: CommandOf<"resume">,
    passage: Passage = {},
  ): Promise<void> {
    const from = this.#stop;
    if (!from) {
      throw new BrokerError("NOT_PAUSED", "The script is running.", {
        remedy: "An earlier command did run. Wait for it with debug_wait_for_paused.",
      });
    }
    const move: Move = { commandId, command, ...passage, from, steps: 0 };
    this.#stop = undefined;
    this.#move = move;
    try {
      await this.#step(move);
    } catch (error) {
      if (this.#move !== move) return;
      this.#stop = from;
      this.#move = undefined;
      throw error;
    }
    if (this.#move === move) move.timer = setTimeout(() => this.#sayResumed(), QUIET_MS);
  }

  async pause(threadId?: number): Promise<void> {
    if (this.#move) this.#move.pauseWanted = true;
    if (!this.#stop) await this.#run.pause(threadId);
  }

  stopped(snapshot: BenchSnapshot): void {
    const move = this.#move;
    if (move && !move.pauseWanted && isOnTheWay(move, snapshot)) {
      if (this.isRecording) this.#record(snapshot);
      this.#step(move).catch(() => this.#move === move && this.#arrive(snapshot));
    } else {
      const paused = move?.pauseWanted && isOnTheWay(move, snapshot);
      this.#arrive(paused ? { ...snapshot, reason: "pause" } : snapshot);
    }
  }

  /** The script moved on without having been asked to. */
  resumed(): void {
    if (!this.#stop) return;
    this.#stop = undefined;
    this.#reporter.report({ type: "resumed", data: {} });
  }

  ended(): void {
    this.#sayResumed();
    this.#stop = this.#move = undefined;
  }

  /** After something that may have assigned to them, reports the locals if they now differ. */
  async refreshLocals(): Promise<void> {
    const stop = this.#stop;
    const variablesReference = stop?.scopes[0]?.variablesReference;
    if (!stop || variablesReference === undefined) return;
    const page = await this.#run.variables({
      variablesReference,
      start: 0,
      count: limits.stopLocals,
    });
    const shown = (locals: BenchSnapshot["locals"]): string =>
      JSON.stringify(locals.map(({ name, value }) => [name, value]));
    if (this.#stop !== stop || shown(page.variables) === shown(stop.locals)) return;
    const data = { locals: this.#changes.mark(stop, page.variables), totalLocals: page.total };
    this.#stop = { ...stop, ...data };
    this.#reporter.report({ type: "locals.changed", data });
  }

  #step(move: Move): Promise<void> {
    const { command, through, gaps } = move;
    move.steps++;
    return this.#run.resume(gaps ? "into" : command.mode, {
      threadId: command.threadId,
      through,
    });
  }

  /** The next statement holds only what has changed since this stop, so the log needs it whole. */
  #record({ frames: [top], totalFrames: depth, locals }: BenchSnapshot): void {
    if (!top) return;
    const { source, line, column, name } = top;
    const changed = locals.map(({ name, value, type }) => ({ name, value, type }));
    const data = { source, line, column, name, depth, entered: true, changed };
    this.#reporter.report({ type: "step.recorded", data });
  }

  #arrive(snapshot: BenchSnapshot): void {
    const commandId = this.#move?.commandId;
    clearTimeout(this.#move?.timer);
    this.#move = undefined;
    this.#stop = { ...snapshot, locals: this.#changes.mark(snapshot, snapshot.locals) };
    this.#reporter.report({ type: "stopped", data: { ...this.#stop, commandId } });
  }

  #sayResumed(): void {
    const move = this.#move;
    if (move?.commandId === undefined) return;
    clearTimeout(move.timer);
    this.#reporter.report({ type: "resumed", data: { commandId: move.commandId } });
    move.commandId = undefined;
  }
}

function isOnTheWay(
  { through, gaps, from, steps }: Move,
  { reason, frames, totalFrames }: BenchSnapshot,
): boolean {
  const [top] = frames;
  if (reason !== "step" || !top || top.source !== from.frames[0]?.source) return false;
  if (gaps) return steps < STEPS_IN_GAPS && gaps.some((range) => rangeHolds(range, top));
  return (
    totalFrames === from.totalFrames && (through ?? []).some((range) => rangeHolds(range, top))
  );
}
