import type { BenchFrame, BenchSnapshot, Variable } from "../../protocols/model/debug.js";
import type { Reporter } from "../link/reporter.js";

/** A function call, as the log last saw it. */
interface Call {
  top: BenchFrame;
  values: Map<string, string>;
  /** Whether a step of it has been logged since it was last stopped in. */
  hasSteps: boolean;
}

/** Logs the statements that a script is stepped through, each with the locals that changed. */
export class StepRecorder {
  readonly #reporter: Reporter;
  readonly #cap: number;
  /** By stack depth. */
  readonly #calls = new Map<number, Call>();
  #last: BenchSnapshot | undefined;
  #isWanted = false;
  /** Whether the engine has given the text of any line. Some never do. */
  #readsSources = false;
  #recorded = 0;

  constructor(reporter: Reporter, cap: number) {
    this.#reporter = reporter;
    this.#cap = cap;
  }

  get isOn(): boolean {
    return this.#isWanted && this.#recorded < this.#cap;
  }

  turn(isOn: boolean): void {
    this.#isWanted = isOn;
  }

  /** The log has missed some statements, so the next one must be logged whole. */
  forget(): void {
    this.#calls.clear();
  }

  /** The frame that made a call, if that call has just returned into the same line. */
  returnedTo({ frames: [top], totalFrames }: BenchSnapshot): BenchFrame | undefined {
    const returns = (this.#last?.totalFrames ?? 0) - totalFrames;
    const caller = returns > 0 ? this.#last?.frames[returns] : undefined;
    return isSamePlace(caller, top) ? caller : undefined;
  }

  /** Code whose source the bench cannot read, such as the C library's, is not worth stepping through. */
  isInLibrary({ text }: BenchSnapshot): boolean {
    return this.#readsSources && text === undefined;
  }

  /** A stop is logged whole by its own report, and later statements are told apart from it. */
  noteStop(snapshot: BenchSnapshot): void {
    if (!this.isOn) this.forget();
    this.#moveTo(snapshot);
    this.#remember(snapshot, false);
  }

  record(snapshot: BenchSnapshot): void {
    const { frames, totalFrames: depth, locals } = snapshot;
    const [top, ...callers] = frames;
    const returnedTo = this.returnedTo(snapshot);
    const call = this.#moveTo(snapshot);
    // Some debuggers stop again at a statement when its call returns. It has begun only once.
    if (!top || this.isInLibrary(snapshot) || returnedTo?.column === top.column) return;

    const callerIsLogged = depth === 1 || isSamePlace(this.#calls.get(depth - 1)?.top, callers[0]);
    const isChanged = ({ name, value }: Variable): boolean => call?.values.get(name) !== value;
    const names = new Set(locals.map(({ name }) => name));
    const removed = [...(call?.values.keys() ?? [])].filter((name) => !names.has(name));
    const data = {
      ...placeOf(top),
      depth,
      changed: locals.filter(isChanged).map(({ name, value, type }) => ({ name, value, type })),
      ...(removed.length > 0 && { removed }),
      ...(!call && { entered: true }),
      ...(!call?.hasSteps && !callerIsLogged && { callers: callers.map(placeOf) }),
    };
    this.#reporter.report({ type: "step.recorded", data });
    this.#remember(snapshot, true);
    if (++this.#recorded === this.#cap) {
      this.#reporter.report({ type: "steps.capped", data: { recorded: this.#recorded } });
    }
  }

  /** Forgets the calls that have returned, and gives the one that the script is still in. */
  #moveTo(snapshot: BenchSnapshot): Call | undefined {
    const {
      frames: [top],
      totalFrames,
      threadId,
    } = snapshot;
    if (threadId !== this.#last?.threadId) this.forget();
    this.#last = snapshot;
    this.#readsSources ||= snapshot.text !== undefined;
    for (const depth of this.#calls.keys()) if (depth > totalFrames) this.#calls.delete(depth);
    const call = this.#calls.get(totalFrames);
    return call && call.top.name === top?.name && call.top.source === top.source ? call : undefined;
  }

  #remember({ frames: [top], totalFrames, locals }: BenchSnapshot, hasSteps: boolean): void {
    const values = new Map(locals.map(({ name, value }) => [name, value]));
    if (top) this.#calls.set(totalFrames, { top, values, hasSteps });
  }
}

const placeOf = ({ source, line, column, name }: BenchFrame): Omit<BenchFrame, "id"> => ({
  source,
  line,
  column,
  name,
});

const isSamePlace = (a: BenchFrame | undefined, b: BenchFrame | undefined): boolean =>
  a !== undefined && a.name === b?.name && a.source === b.source && a.line === b.line;
