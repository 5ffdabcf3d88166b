import { CapabilitiesEvent, Event, TerminatedEvent } from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { describeWrite } from "../../protocols/events/wording.js";
import { benchOf } from "../../protocols/ids.js";
import type { Capability } from "../../protocols/engine-requests.js";
import type { Snapshot, Stop } from "../../protocols/model/debug.js";
import type { Input, OperationName, Result } from "../../protocols/operations/index.js";
import type { Client } from "../client/index.js";
import type { EditorBreakpoints } from "./breakpoints.js";
import { sessionCapabilities, type Role } from "./capabilities.js";
import type { Editor } from "./editor.js";
import { Printer } from "./printer.js";
import { ShownValues } from "./shown-values.js";
import type { EditorSources } from "./sources.js";

/** What an editor has from its launch or attach onwards. It outlasts a restart. */
export interface EditorContext {
  client: Client;
  editor: Editor;
  sources: EditorSources;
  breakpoints: EditorBreakpoints;
  statusEvents: boolean;
}

/** Moves that run a live script, unless the editor is looking at its past. */
export type Move =
  "debug_continue" | "debug_step_over" | "debug_step_into" | "debug_step_out" | "debug_pause";

/** Moves that never run a live script. */
export type Travel =
  | "debug_step_back"
  | "debug_reverse_continue"
  | "debug_restart_frame"
  | "debug_last_write"
  | "replay_seek";

/** The protocol's reasons for a stop that no step or breakpoint led to. */
const REASONS: Partial<Record<Move | Travel, string>> = {
  debug_restart_frame: "restart",
  replay_seek: "goto",
};

/** The protocol needs a thread, even of an engine that has none. */
export const ONLY_THREAD = { id: 1, name: "script" };

export type StopDetails = Pick<
  Stop,
  "reason" | "threadId" | "exception" | "point" | "past" | "write"
> &
  Pick<Snapshot, "hitBreakpointIds">;

/** The session that an editor is in, live or replayed. */
export abstract class Debuggee {
  readonly context: EditorContext;
  readonly sessionId: string;
  readonly role: Role;
  readonly shown = new ShownValues();
  controller: string | null = null;
  /** Goes with the next move, to turn the recording of statements on or off. */
  recordSteps: boolean | undefined;
  protected readonly printer: Printer;
  protected isOver = false;
  /** The editor shows an earlier statement of a live session. */
  protected isInPast = false;
  #capabilities: readonly Capability[] = [];
  #hasStopped = false;

  constructor(context: EditorContext, sessionId: string, role: Role) {
    this.context = context;
    this.sessionId = sessionId;
    this.role = role;
    this.printer = new Printer(context.editor);
  }

  /** Tells the editor where things stand, once it has set its breakpoints. */
  abstract show(): Promise<void>;

  /** Resolves when the move is accepted. The stop that follows is an event. */
  abstract move(move: Move, threadId?: number): Promise<void>;

  /** Shows the editor where a move led that the log does not tell of. */
  protected abstract arrive(stop: Stop): void | Promise<void>;

  /** Ends the session, if it has not ended. */
  abstract end(): Promise<void>;

  /** Gives up all that the editor holds in the session, and tells the editor nothing more. */
  abstract leave(): Promise<void>;

  /** Calls an operation on this session. */
  call<N extends OperationName>(
    name: N,
    args: Omit<Input<N>, "sessionId">,
    options?: { signal: AbortSignal },
  ): Promise<Result<N>> {
    return this.context.client.call(
      name,
      { sessionId: this.sessionId, ...args } as Input<N>,
      options,
    );
  }

  /** Makes a move that gives its stop at once. The editor hears of it after the response. */
  async travel<N extends Move | Travel>(
    name: N,
    args: Omit<Input<N>, "sessionId">,
    options?: { signal: AbortSignal },
  ): Promise<void> {
    const stop = (await this.call(name, args, options)) as Stop;
    const reason = REASONS[name] ?? stop.reason;
    this.context.editor.channel.inTurn(() =>
      this.isOver ? undefined : this.arrive({ ...stop, reason }),
    );
  }

  get isInControl(): boolean {
    return this.role === "replay" || this.controller === this.context.client.id;
  }

  can(capability: Capability): boolean {
    return this.#capabilities.includes(capability);
  }

  /** The thread to name to the broker for one that the editor named. */
  thread(threadId: number | undefined): number | undefined {
    return this.can("threads") ? threadId : undefined;
  }

  advertise(capabilities: readonly Capability[]): void {
    this.#capabilities = capabilities;
    this.context.editor.emit(new CapabilitiesEvent(sessionCapabilities(capabilities, this.role)));
  }

  protected sendStatus(): void {
    if (!this.context.statusEvents) return;
    const { sessionId, role, controller, isInControl } = this;
    const status = {
      sessionId,
      bench: benchOf(sessionId),
      role,
      controller,
      isInControl,
      ...(this.isInPast && { past: true }),
    };
    this.context.editor.emit(new Event("scopebus/status", status));
  }

  protected sendStopped(stop: StopDetails): void {
    const { reason = "pause", threadId, exception, hitBreakpointIds, point, past, write } = stop;
    const { editor, breakpoints } = this.context;
    this.shown.clear();
    breakpoints.data.forgetFrames();
    this.printer.flush();
    const change = write && describeWrite(write);
    if (change) editor.say(change);
    const own = breakpoints.ownIds(hitBreakpointIds ?? []);
    const body: DebugProtocol.StoppedEvent["body"] = {
      reason,
      threadId: threadId ?? ONLY_THREAD.id,
      allThreadsStopped: true,
      ...(past && { description: `In the past, at point ${point}` }),
      ...(change && { text: change }),
      ...(exception && { text: `${exception.name}: ${exception.message}` }),
      ...(own.length > 0 && { hitBreakpointIds: own }),
    };
    editor.emit(new Event("stopped", body));
    // Helix 25.07 takes a debugger's first stop only to make it the active one, and shows nothing.
    if (!this.#hasStopped && editor.asked.clientID === "hx")
      editor.emit(new Event("stopped", body));
    this.#hasStopped = true;
  }

  protected sendTerminated(): void {
    if (!this.isOver) this.context.editor.emit(new TerminatedEvent());
    this.isOver = true;
  }
}
