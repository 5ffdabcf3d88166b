import { mkdir, rm } from "node:fs/promises";
import { BrokerError, unsupported } from "../../protocols/errors.js";
import type { CommandBody } from "../../protocols/wire/link.js";
import type { Logger } from "../../protocols/runtime/logger.js";
import type { BenchBreakpoint } from "../../protocols/model/breakpoints.js";
import type { LaunchRequest, SessionCommand } from "../../protocols/model/commands.js";
import type { Ending, Evaluation } from "../../protocols/model/debug.js";
import { underRoots } from "../../protocols/runtime/roots.js";
import { maskResult } from "../../protocols/text/secrets.js";
import type { Dialogs, Engine, EngineEvent, EngineRun } from "../engines/engine.js";
import type { FileCache } from "../file-cache.js";
import type { Reporter } from "../link/reporter.js";
import { SessionFolder } from "./session-folder.js";
import { LineStepper } from "./line-stepper.js";
import { withUsersPaths } from "./users-paths.js";

export interface SessionSetup {
  id: string;
  engine: Engine;
  request: LaunchRequest;
  folder: string;
  roots: readonly string[];
  cache: FileCache;
  reporter: Reporter;
  logger: Logger;
  /** Called as the session ends, before its target does. */
  onEnding(session: BenchSession): Promise<void>;
  onEnded(session: BenchSession): void;
}

type Body = Extract<CommandBody, { to: "session" }>;

/** One session on the bench: carries commands to its engine, and its engine's events back. */
export class BenchSession {
  readonly id: string;
  readonly reporter: Reporter;
  readonly #setup: SessionSetup;
  readonly #layout: SessionFolder;
  #running: { target: EngineRun; stepper: LineStepper } | undefined;
  /** Resolves once there is a target, or there never will be. */
  #prepared: Promise<unknown> = Promise.resolve();
  /** Until the launch has been reported as done or failed. */
  #launchId: string | undefined;
  #ending: Promise<void> | undefined;
  #held = false;

  constructor(setup: SessionSetup) {
    this.id = setup.id;
    this.reporter = setup.reporter;
    this.#setup = setup;
    this.#layout = new SessionFolder(setup.folder, setup.request, setup.engine);
  }

  /** Those of its own engine. Without them, it is the host program's that block it. */
  get dialogs(): Dialogs | undefined {
    return this.#running?.target.dialogs;
  }

  get usesHostDialogs(): boolean {
    return this.#running !== undefined && !this.dialogs;
  }

  hold(held: boolean): void {
    this.#held = held;
    if (!this.#ending) this.#running?.target.hold?.(held);
    if (!held) this.reporter.reportGap();
  }

  async launch(commandId: string): Promise<void> {
    this.#launchId = commandId;
    try {
      const prepared = this.#prepare();
      this.#prepared = prepared.catch(() => undefined);
      await (await prepared)?.start();
      if (!this.#ending) this.#sayStarted();
    } catch (thrown) {
      await this.end({ reason: "failed", error: BrokerError.from(thrown).toWire() });
    }
  }

  async run(commandId: string, { command, through, gaps }: Body): Promise<void> {
    try {
      if (command.kind === "disconnect") {
        return await this.reporter.settle(commandId, () => this.end({ reason: "disconnected" }));
      }
      if (!this.#running) await this.#prepared;
      const running = this.#running;
      if (!running || this.#ending) throw sessionGone(this.id);
      // A resume is settled by the report of where it led.
      if (command.kind === "resume")
        return await running.stepper.resume(commandId, command, { through, gaps });
      const result = await this.#ask(running, command);
      await this.reporter.settle(commandId, () => result);
    } catch (thrown) {
      this.reporter.fail(commandId, this.#inUsersWords(BrokerError.from(thrown)));
    }
  }

  /** The first reason given is the one reported. */
  end(ending: Ending): Promise<void> {
    return (this.#ending ??= this.#end(ending));
  }

  async #prepare(): Promise<EngineRun | undefined> {
    const { id, engine, request, folder, roots, cache, logger } = this.#setup;
    const { bundle, dataFile, engine: _name, ...settings } = request;
    const uploaded = engine.takesUploads ? bundle : undefined;
    const program = uploaded
      ? this.#layout.onBench(uploaded.script.path)
      : await underRoots(request.program, roots);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await this.#layout.write(cache);
    if (this.#ending) return undefined;

    const launchedSource = uploaded && uploaded.path !== uploaded.script.path;
    const target = engine.create(
      {
        ...settings,
        ...{ sessionId: id, program, folder, logger },
        entrySource: launchedSource ? this.#layout.onBench(uploaded.path) : undefined,
        dataFile: dataFile && this.#layout.onBench(dataFile.path),
        breakpoints: this.#onBench(request.breakpoints),
      },
      (event) => this.#emitted(withUsersPaths(event, this.#layout)),
    );
    this.#running = { target, stepper: new LineStepper(target, this.reporter) };
    this.#running.stepper.isRecording = request.recordSteps;
    this.reporter.canBeHeld = target.hold !== undefined;
    if (this.#held) target.hold?.(true);
    return target;
  }

  async #ask(
    { target, stepper }: { target: EngineRun; stepper: LineStepper },
    command: Exclude<SessionCommand, { kind: "resume" | "disconnect" }>,
  ): Promise<unknown> {
    const lacking = (): never => {
      throw unsupported(
        `${command.kind}, on this engine,`,
        "session_describe lists what it can do.",
      );
    };
    // An evaluation that throws may have assigned first.
    const mayAssign = <T>(work: Promise<T>): Promise<T> =>
      work.finally(() => stepper.refreshLocals().catch(() => undefined));

    switch (command.kind) {
      case "configure":
        return target.configure({ ...command, breakpoints: this.#onBench(command.breakpoints) });
      case "pause":
        return stepper.pause(command.threadId);
      case "stackTrace": {
        const { frames, total } = await target.stackTrace(command);
        return {
          frames: frames.map((at) => ({ ...at, source: this.#layout.ofUser(at.source) })),
          total,
        };
      }
      case "scopes":
        return target.scopes(command.frameId);
      case "variables":
        return target.variables(command);
      case "evaluate": {
        const work = target.evaluate(command);
        return masked(command.expression, command.context === "repl" ? mayAssign(work) : work);
      }
      case "setVariable":
        return masked(command.name, mayAssign(target.setVariable?.(command) ?? lacking()));
      case "threads":
        return target.threads?.() ?? lacking();
      case "source":
        return target.source?.(this.#layout.onBench(command.source)) ?? lacking();
      case "custom":
        return target.custom?.(command) ?? lacking();
      case "launch":
        return lacking();
    }
  }

  #emitted(event: EngineEvent): void {
    if (!this.#running) return;
    switch (event.type) {
      case "session.ended":
        return void this.end(event.data);
      case "steps.recorded":
        for (const data of event.data.steps) this.reporter.report({ type: "step.recorded", data });
        return;
      case "steps.capped":
        this.#running.stepper.isRecording = false;
        return this.reporter.report(event);
      case "stopped":
        if (this.#ending) return;
        this.#sayStarted();
        return this.#running.stepper.stopped(event.data);
      case "resumed":
        return this.#running.stepper.resumed();
      default:
        return this.reporter.report(event);
    }
  }

  #sayStarted(): void {
    const commandId = this.#launchId;
    if (commandId === undefined) return;
    this.#launchId = undefined;
    const capabilities = [...(this.#running?.target.capabilities ?? [])];
    this.reporter.report({ type: "session.started", data: { capabilities } });
    this.reporter.report({ type: "command.done", data: { commandId } });
  }

  async #end({ error: told, ...ending }: Ending): Promise<void> {
    const { folder, logger, onEnding, onEnded } = this.#setup;
    const warn = (err: unknown): void => logger.warn({ err, sessionId: this.id }, "Unclean end");
    this.#running?.stepper.ended();
    await onEnding(this).catch(warn);
    await this.#running?.target.end().catch(warn);

    const error = told && this.#inUsersWords(BrokerError.fromWire(told));
    if (this.#launchId !== undefined && error && ending.reason === "failed") {
      this.reporter.fail(this.#launchId, error);
    } else if (this.#running) this.#sayStarted();
    this.reporter.report({ type: "session.ended", data: { ...ending, error: error?.toWire() } });
    this.#running = undefined;
    onEnded(this);
    void this.#prepared
      .then(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }))
      .catch(warn);
  }

  #onBench(breakpoints: BenchBreakpoint[]): BenchBreakpoint[] {
    return breakpoints.map((each) => ({ ...each, source: this.#layout.onBench(each.source) }));
  }

  #inUsersWords({ code, message, remedy, cause }: BrokerError): BrokerError {
    if (code === "INTERNAL") this.#setup.logger.error({ err: cause }, "An engine failed");
    return new BrokerError(code, this.#layout.inUsersWords(message), { remedy });
  }
}

/** Masked on the bench, because the report of a result does not say what it is the value of. */
async function masked(expression: string, work: Promise<Evaluation>): Promise<Evaluation> {
  const evaluation = await work;
  return { ...evaluation, result: maskResult(expression, evaluation.result) };
}

export const sessionGone = (id: string): BrokerError =>
  new BrokerError("NO_SESSION", `The bench is not running the session ${id}.`, {
    remedy: "debug_current_state says how it ended. Start another with debug_launch.",
  });
