import { hasCode } from "../../../protocols/errors.js";
import type { DataOf, Logged } from "../../../protocols/events/envelope.js";
import type { SessionEvent } from "../../../protocols/events/session.js";
import { clientId, randomId } from "../../../protocols/ids.js";
import type { BreakpointSpec } from "../../../protocols/model/breakpoints.js";
import type { ResumeMode, Snapshot, Stop } from "../../../protocols/model/debug.js";
import type { DialogAnswer, Modal } from "../../../protocols/model/dialogs.js";
import {
  operationNamed,
  parseArgs,
  type Args,
  type Input,
  type OperationName,
  type Result,
} from "../../../protocols/operations/index.js";
import type { Call } from "../call.js";
import { launch } from "../handlers/launch.js";
import type { Parts } from "../handlers/parts.js";
import type { Alignment } from "./alignment.js";
import { notComparable } from "./compare.js";
import { legsOf, type Leg } from "./legs.js";
import type { Recording } from "./recordings.js";

const moves = {
  continue: "debug_continue",
  over: "debug_step_over",
  into: "debug_step_into",
  out: "debug_step_out",
} as const satisfies Record<ResumeMode, OperationName>;

/** Gives a new version of a script the commands and answers of a recording, as a client would. */
export class Rerun {
  /** It ran out of time, and was ended. */
  late = false;

  readonly #parts: Parts;
  readonly #call: Call;
  readonly #recording: Recording;
  readonly #alignment: Alignment;
  readonly #answers: (DialogAnswer | undefined)[] = [];
  /** By source, then by the client that set them: one client now sets them all. */
  readonly #breakpoints = new Map<string, Map<string, BreakpointSpec[]>>();
  #sessionId: string | undefined;
  #untilMs = 0;

  constructor(parts: Parts, call: Call, recording: Recording, alignment: Alignment) {
    // A client of its own, so that the caller's default session and breakpoints are left alone.
    const client = clientId(call.caller.user, `check-${randomId(8)}`);
    this.#call = {
      ...call,
      caller: { ...call.caller, client },
      author: { ...call.author, client },
    };
    this.#parts = parts;
    this.#recording = recording;
    this.#alignment = alignment;
  }

  /** Gives the new session's id, once it has ended. */
  async run(program: string, limitMs: number): Promise<string> {
    const { timeline, snapshots } = this.#recording;
    const [first, ...rest] = legsOf(timeline, false);
    if (!first) throw notComparable("the recording has no stop, and did not run to its end");
    for (const { type, data } of timeline.between(0)) {
      if (type === "dialog.closed") this.#answers.push(data.answer);
    }

    this.#untilMs = Date.now() + limitMs;
    try {
      let stop = await this.#settle(await this.#launch(program, first));
      let last = first;
      for (const leg of rest) {
        if (stop.state !== "paused") break;
        await this.#repeatCommands(leg, snapshots.at(last.point));
        stop = await this.#settle(
          await this.#do(moves[leg.move ?? "continue"], { timeoutMs: this.#leftMs }),
        );
        last = leg;
      }
      return stop.sessionId ?? "";
    } finally {
      if (this.#sessionId !== undefined) await this.#do("debug_disconnect", {});
    }
  }

  get #leftMs(): number {
    return Math.max(0, this.#untilMs - Date.now());
  }

  async #launch(program: string, { events }: Leg): Promise<Stop> {
    const { timeline } = this.#recording;
    const { engine, launch: spec } = timeline.created.data;
    for (const event of events) await this.#repeatSetting(event);
    const clock = [...timeline.between(0)].flatMap(({ type, data }) =>
      type === "clock.read" ? data.runs : [],
    );

    const { stopOnEntry, recordSteps, adapterArguments, oscilloscopePath, dataFile, seed } = spec;
    const args: Args<"debug_launch"> = {
      ...{ program, stopOnEntry, recordSteps, adapterArguments, oscilloscopePath },
      engine: engine.name,
      timeoutMs: this.#leftMs,
    };
    const attached = {
      program: this.#call.attached.program,
      files: { ...(dataFile && { dataFile }) },
    };
    const call = {
      ...this.#call,
      id: randomId(),
      operation: operationNamed("debug_launch"),
      attached,
    };
    const stop = await launch(this.#parts, args, call, { seed, clock });
    this.#sessionId = stop.sessionId;
    return stop;
  }

  /** Answers dialogs until the script stops or ends, or no answer is left. */
  async #settle(first: Stop): Promise<Stop> {
    let stop = first;
    while (stop.state === "running" && stop.modals?.[0] && this.#answers.length > 0) {
      await this.#answer(stop.modals[0], this.#answers.shift());
      stop = await this.#do("debug_wait_for_paused", { timeoutMs: this.#leftMs });
    }
    this.late ||= stop.state !== "paused" && stop.state !== "terminated" && !stop.modals;
    return stop;
  }

  async #answer({ hwnd, controls }: Modal, answer: DialogAnswer | undefined): Promise<void> {
    if (!answer)
      throw notComparable("the recording does not say how one of its dialogs was answered");
    for (const { label, controlId, text } of answer.fields) {
      // By caption where there is one, since a new field renumbers the others.
      const control = controls.find((each) =>
        label ? each.label === label : each.controlId === controlId,
      );
      if (control && control.text !== text) {
        await this.#do("ui_modal_fill", { hwnd, controlId: control.controlId, text });
      }
    }
    const isButton = controls.some(({ controlId }) => controlId === answer.controlId);
    if (isButton) await this.#do("ui_modal_click", { hwnd, controlId: answer.controlId });
    else await this.#do("ui_modal_dismiss", { hwnd, mode: "close" });
  }

  async #repeatCommands({ events }: Leg, recorded: Snapshot | undefined): Promise<void> {
    let moved = false;
    for (const event of events) {
      await this.#repeatSetting(event);
      if (event.type !== "command.accepted") continue;
      moved ||= event.data.command.kind === "resume";
      if (!moved && recorded) await this.#repeatLook(event.data, recorded);
    }
  }

  async #repeatSetting({ type, data }: Logged<SessionEvent>): Promise<void> {
    if (type === "exceptions.set") await this.#do("debug_set_exception_breakpoints", data);
    if (type !== "breakpoints.set") return;
    const { source } = this.#alignment.follow({ source: data.source, line: 1 });
    const moved = data.breakpoints.map(({ spec }) => ({
      ...spec,
      line: this.#alignment.follow({ source: data.source, line: spec.line }).line,
    }));
    const byOwner = this.#breakpoints.get(source) ?? new Map<string, BreakpointSpec[]>();
    this.#breakpoints.set(source, byOwner.set(data.owner, moved));
    await this.#do("debug_set_breakpoints", { source, lines: [...byOwner.values()].flat() });
  }

  /** Evaluations and assignments are repeated, because the script may have gone on from them. */
  async #repeatLook(
    { command }: DataOf<SessionEvent, "command.accepted">,
    recorded: Snapshot,
  ): Promise<void> {
    if (command.kind !== "evaluate" && command.kind !== "setVariable") return;
    const now = await this.#do("debug_snapshot", { full: true });
    try {
      if (command.kind === "evaluate") {
        const { kind, frameId, ...request } = command;
        const depth = recorded.frames.findIndex(({ id }) => id === frameId);
        await this.#do("debug_evaluate", { ...request, frameId: now.frames?.[depth]?.id });
        return;
      }
      const scope = recorded.scopes.findIndex(
        (each) => each.variablesReference === command.variablesReference,
      );
      const variablesReference = now.scopes?.[scope]?.variablesReference;
      if (variablesReference === undefined) {
        throw notComparable(
          `in the recording, ${command.name} was set within an object, which cannot be repeated`,
        );
      }
      await this.#do("debug_set_variable", {
        variablesReference,
        name: command.name,
        value: command.value,
      });
    } catch (error) {
      if (!hasCode(error, "SCRIPT_ERROR", "TIMEOUT")) throw error;
    }
  }

  async #do<N extends OperationName>(name: N, input: Input<N>): Promise<Result<N>> {
    const operation = operationNamed(name);
    const call = { ...this.#call, id: randomId(), operation, sessionId: this.#sessionId };
    return (await this.#parts.router.run(call, parseArgs(operation, input))) as Result<N>;
  }
}
