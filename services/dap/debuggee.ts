import { CapabilitiesEvent, Event, TerminatedEvent } from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { benchOf } from "../../protocols/ids.js";
import type { Capability } from "../../protocols/engine-requests.js";
import type { Snapshot } from "../../protocols/model/debug.js";
import type { Input, OperationName, Result } from "../../protocols/operations/index.js";
import type { Client } from "../client/index.js";
import type { EditorBreakpoints } from "./breakpoints.js";
import { sessionCapabilities, type Role } from "./capabilities.js";
import type { Editor } from "./editor.js";
import { Printer } from "./printer.js";
import type { EditorSources } from "./sources.js";

/** What an editor has from its launch or attach onwards. It outlasts a restart. */
export interface EditorContext {
  client: Client;
  editor: Editor;
  sources: EditorSources;
  breakpoints: EditorBreakpoints;
  statusEvents: boolean;
}

export type Move =
  | "debug_continue"
  | "debug_step_over"
  | "debug_step_into"
  | "debug_step_out"
  | "debug_step_back"
  | "debug_reverse_continue"
  | "debug_pause";

/** The protocol needs a thread, even of an engine that has none. */
export const ONLY_THREAD = { id: 1, name: "script" };

export type StopDetails = Partial<
  Pick<Snapshot, "reason" | "threadId" | "exception" | "hitBreakpointIds">
>;

/** The session that an editor is in, live or replayed. */
export abstract class Debuggee {
  readonly context: EditorContext;
  readonly sessionId: string;
  readonly role: Role;
  /** The length of each array that the editor has been shown at this stop, by its reference. */
  readonly arrayLengths = new Map<number, number>();
  controller: string | null = null;
  protected readonly printer: Printer;
  protected isOver = false;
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
    const status = { sessionId, bench: benchOf(sessionId), role, controller, isInControl };
    this.context.editor.emit(new Event("scopebus/status", status));
  }

  protected sendStopped({
    reason = "pause",
    threadId,
    exception,
    hitBreakpointIds,
  }: StopDetails): void {
    this.arrayLengths.clear();
    this.printer.flush();
    const own = this.context.breakpoints.ownIds(hitBreakpointIds ?? []);
    const body: DebugProtocol.StoppedEvent["body"] = {
      reason,
      threadId: threadId ?? ONLY_THREAD.id,
      allThreadsStopped: true,
      ...(exception && { text: `${exception.name}: ${exception.message}` }),
      ...(own.length > 0 && { hitBreakpointIds: own }),
    };
    const { editor } = this.context;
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
