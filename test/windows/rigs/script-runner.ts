// What makes the stand-in really run scripts: the virtual engine, whose forms become Win32 dialogs.
import { readFileSync } from "node:fs";
import type { EngineEvent, EngineRun } from "../../../native-worker/engines/engine.js";
import { virtualEngine } from "../../../native-worker/engines/virtual/index.js";
import { Condition } from "../../../protocols/runtime/async.js";
import { silentLogger } from "../../../protocols/runtime/logger.js";
import type { BenchBreakpoint } from "../../../protocols/model/breakpoints.js";
import type { BenchSnapshot, ExceptionMode, ResumeMode } from "../../../protocols/model/debug.js";
import type { Modal } from "../../../protocols/model/dialogs.js";
import { baseName } from "../../../protocols/text/paths.js";
import { TempFolder } from "../../rigs/temp.js";
import { linuxPath } from "../../rigs/wine.js";
import type { ControlSpec, StandIn } from "./stand-in.js";

const CBS_DROPDOWN = 2;

export class ScriptRunner {
  target?: EngineRun;
  #data?: { name: string; bytes: Buffer };
  /** Of the current stop, until something may have changed it. */
  #snapshot?: BenchSnapshot;
  #breakpoints: BenchBreakpoint[] = [];
  #exceptions: ExceptionMode = "uncaught";
  #state: "running" | "stopped" | "ended" = "ended";
  readonly #changed = new Condition();

  constructor(readonly host: StandIn) {}

  /** With no file, scripts see the built-in signal. */
  openFile(file: string) {
    this.#data = file ? { name: baseName(file), bytes: readFileSync(linuxPath(file)) } : undefined;
  }

  /** `tell` turns the engine's events into those of one of the host's classes. */
  async launch(program: string, stopOnEntry: boolean, tell: (event: EngineEvent) => void) {
    await this.stop();
    const folder = new TempFolder();
    this.#state = "running";
    const launch = {
      ...{
        sessionId: "stand-in",
        program: linuxPath(program),
        folder: folder.path,
        logger: silentLogger,
      },
      ...{
        dataFile: this.#data && folder.write(this.#data.name, this.#data.bytes),
        stopOnEntry,
        recordSteps: false,
      },
      ...{ seed: 1, breakpoints: this.#breakpoints, exceptions: this.#exceptions },
    };
    // A launch that fails raises its error, and fires no event.
    let failed = false;
    const target = virtualEngine.create(launch, (event) => {
      if (event.type === "dialog.opened") void this.#ask(target, event.data);
      if (!failed) tell(event);
      if (event.type === "stopped") [this.#state, this.#snapshot] = ["stopped", event.data];
      if (event.type === "session.ended") [this.#state, this.target] = ["ended", undefined];
      this.#changed.notify();
    });
    this.target = target;
    void this.until("ended")
      .then(() => target.end())
      .then(() => folder.remove());
    await target.start().catch(async (error) => {
      failed = true;
      await target.end();
      throw error;
    });
  }

  async resume(mode: ResumeMode) {
    this.#state = "running";
    await this.target.resume(mode, {});
  }

  // A real host has these at hand, so take them from the stop where it has them, and spare a trip.
  async frames() {
    const stop = this.#snapshot;
    if (stop && stop.frames.length === stop.totalFrames) return stop.frames;
    return (await this.target.stackTrace({ start: 0, count: 1000 })).frames;
  }

  async scopes(frameId: number) {
    const stop = this.#snapshot;
    return stop?.frames[0]?.id === frameId ? stop.scopes : this.target.scopes({ frameId });
  }

  async variables(variablesReference: number, start: number, count: number) {
    const { scopes = [], locals, totalLocals: total } = this.#snapshot ?? {};
    if (scopes[0]?.variablesReference === variablesReference && locals.length === total) {
      return { variables: locals.slice(start, start + count), total };
    }
    return this.target.variables({ variablesReference, start, count });
  }

  evaluate(expression: string, frameId: number, timeoutMs: number) {
    this.#snapshot = undefined;
    return this.target.evaluate({ expression, frameId, timeoutMs, context: "repl" });
  }

  setVariable(variablesReference: number, name: string, value: string) {
    this.#snapshot = undefined;
    return this.target.setVariable({ variablesReference, name, value });
  }

  async until(...states: string[]) {
    await this.#changed.until(() => states.includes(this.#state), 600_000);
  }

  async stop() {
    await this.target?.end();
  }

  addBreakpoint({ source, condition, hitCondition, logMessage, ...place }: BenchBreakpoint) {
    const given = Object.entries({ condition, hitCondition, logMessage }).filter(
      ([, text]) => text,
    );
    this.#breakpoints.push({ ...place, source: linuxPath(source), ...Object.fromEntries(given) });
    return this.#configure();
  }

  /** With no id, all of them. */
  removeBreakpoint(id?: number) {
    this.#breakpoints = this.#breakpoints.filter((one) => id !== undefined && one.id !== id);
    return this.#configure();
  }

  setExceptionMode(mode: ExceptionMode) {
    this.#exceptions = mode;
    return this.#configure();
  }

  async #configure() {
    await this.target?.configure({ breakpoints: this.#breakpoints, exceptions: this.#exceptions });
  }

  async #ask({ dialogs }: EngineRun, { hwnd, title, controls }: Modal) {
    const specs = controls.flatMap(
      ({ className, controlId, text, label, items }): ControlSpec[] => [
        ...(label === undefined ? [] : [["Static", 0xffff, label] as ControlSpec]),
        [className, controlId, text, items ? CBS_DROPDOWN : 0, items],
      ],
    );
    const [button, ...texts] = await this.host.showForm(title, specs);
    if ((await dialogs.list()).length === 0) return;
    for (const [at, [className, id]] of specs.entries()) {
      if (className === "Edit" || className === "ComboBox") await dialogs.fill(hwnd, id, texts[at]);
    }
    await (button === 2 ? dialogs.dismiss(hwnd, "cancel") : dialogs.click(hwnd, button));
  }
}
