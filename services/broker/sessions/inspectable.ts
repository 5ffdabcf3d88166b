import type { SessionEvent } from "../../../protocols/events/session.js";
import type * as debug from "../../../protocols/model/debug.js";
import type { Args, Result } from "../../../protocols/operations/index.js";
import type { Call } from "../calls/call.js";
import type { SessionProgram } from "./session-program.js";
import type { SessionView } from "./stop-view.js";

type Thread = Result<"debug_threads">["threads"][number];

/**
 * A script as one call sees it: in a live session, or at a point of a recording. The handlers
 * answer from the stop's snapshot where they can, and ask here only for what the snapshot lacks.
 */
export interface Inspectable {
  readonly view: SessionView;
  program(): Promise<SessionProgram>;
  /** Throws, with the reason, unless the script is paused. */
  snapshot(): debug.Snapshot;
  stack(page: Args<"debug_stack_trace">): Promise<Result<"debug_stack_trace">>;
  scopes(frameId: number): Promise<debug.Scope[]>;
  variables(page: Args<"debug_variables">): Promise<debug.VariablePage>;
  evaluate(request: Args<"debug_evaluate">): Promise<debug.Evaluation>;
  threads(): Promise<Thread[]>;
  /** The text of a file that was not sent with the launch. */
  source(path: string): Promise<string>;
  output(page: Args<"debug_read_output">): Promise<Result<"debug_read_output">>;
  /** The `output` and `analyzer` events so far. Events of other types may be among them. */
  resultEvents(): AsyncIterable<SessionEvent> | Iterable<SessionEvent>;
}

export type InspectableOf = (call: Call) => Promise<Inspectable>;

/** The threads of an engine that lists none. */
export const onlyThread = (stop: debug.Snapshot | null | undefined): Thread[] => [
  { id: stop?.threadId ?? 1, name: "script" },
];
