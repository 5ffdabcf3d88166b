// DAP's data breakpoints, which are the broker's watches. A dataId is the watch's expression.
import { BreakpointEvent } from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import type { Capability } from "../../protocols/engine-requests.js";
import { BrokerError } from "../../protocols/errors.js";
import { limits } from "../../protocols/limits.js";
import type { WatchBinding } from "../../protocols/model/breakpoints.js";
import type { Client } from "../client/index.js";
import type { Editor } from "./editor.js";
import { explain } from "./failure.js";
import type { Arguments } from "./requests.js";
import type { Access, ShownValues } from "./shown-values.js";

type State = Omit<WatchBinding, "expression">;
type Asked = Arguments<"setDataBreakpoints">["breakpoints"][number];
type Info = DebugProtocol.DataBreakpointInfoResponse["body"];

/** What is needed of the editor's session. */
interface Session {
  sessionId: string;
  shown: ShownValues;
  can(capability: Capability): boolean;
}

/** `id` is the editor's, and `state.id` is the session's. */
interface Entry {
  id: number;
  state: State;
}

const isUsable = ({ accessType = "write", condition, hitCondition }: Asked): boolean =>
  accessType === "write" && !condition && !hitCondition;

const ONLY_WRITES = "A data breakpoint stops at every write, and takes no condition or hit count.";

/** One editor's data breakpoints, and what it has been told of each. */
export class EditorDataBreakpoints {
  readonly #client: Client;
  readonly #editor: Editor;
  readonly #newId: () => number;
  /** By expression. */
  #entries = new Map<string, Entry>();
  /** The frame in which each expression was meant, when the editor last asked about it. */
  readonly #frames = new Map<string, number | undefined>();

  constructor(client: Client, editor: Editor, newId: () => number) {
    this.#client = client;
    this.#editor = editor;
    this.#newId = newId;
  }

  async info(session: Session | undefined, args: Arguments<"dataBreakpointInfo">): Promise<Info> {
    const { variablesReference, name, frameId } = args;
    const none = (description: string): Info => ({ dataId: null, description });
    if (session && !session.can("timeTravel")) return none("This session cannot watch writes.");
    const access = variablesReference
      ? session?.shown.accessTo(variablesReference, name)
      : { expression: name, frameId };
    if (!access) return none(`No expression names ${name}.`);
    if (session && (await isHidden(this.#client, session, access))) {
      return none("An inner variable has the same name. Choose a frame in which it has not.");
    }
    this.#frames.set(access.expression, access.frameId);
    return { dataId: access.expression, description: access.expression, accessTypes: ["write"] };
  }

  /** A frame's id holds only at its stop. */
  forgetFrames(): void {
    this.#frames.clear();
  }

  /** With no `sessionId`, they are kept for the launch. */
  async set(
    sessionId: string | undefined,
    { breakpoints }: Arguments<"setDataBreakpoints">,
  ): Promise<DebugProtocol.Breakpoint[]> {
    const wanted = new Set(breakpoints.filter(isUsable).map(({ dataId }) => dataId));
    const had = this.#entries.size;
    this.#entries = new Map([...this.#entries].filter(([expression]) => wanted.has(expression)));
    const added = [...wanted].filter((expression) => !this.#entries.has(expression));
    if (added.length === 0 && had > 0) await this.#send(sessionId, undefined);
    // One at a time, because each may be meant in a frame of its own.
    for (const expression of added) {
      const entry: Entry = { id: this.#newId(), state: { verified: false } };
      this.#entries.set(expression, entry);
      await this.#send(sessionId, this.#frames.get(expression)).catch((error: unknown) => {
        entry.state = { verified: false, message: explain(BrokerError.from(error)) };
      });
    }
    return breakpoints.map((asked) => {
      const entry = isUsable(asked) ? this.#entries.get(asked.dataId) : undefined;
      return entry ? shown(entry) : { verified: false, message: ONLY_WRITES };
    });
  }

  /** Sets them all once more, for a restart. */
  async setAgain(sessionId: string | undefined): Promise<void> {
    if (this.#entries.size === 0) return;
    await this.#send(sessionId, undefined);
    for (const entry of this.#entries.values()) this.#announce(entry);
  }

  /** A launch has taken up the kept watches, and given them their ids. */
  placed(watches: { id: number; expression: string }[]): void {
    for (const { id, expression } of watches) {
      const entry = this.#entries.get(expression);
      if (entry) entry.state.id = id;
    }
  }

  /** `bindings` includes those of breakpoints and of other clients, which are ignored. */
  bound(bindings: State[]): void {
    for (const entry of this.#entries.values()) {
      const { id, verified, message } = entry.state;
      const state = bindings.find((binding) => binding.id === id);
      if (!state || (state.verified === verified && state.message === message)) continue;
      entry.state = state;
      this.#announce(entry);
    }
  }

  /** The editor's ids for those of the session's watches that are its own. */
  ownIds(sessionIds: readonly number[]): number[] {
    return [...this.#entries.values()]
      .filter(({ state }) => state.id !== undefined && sessionIds.includes(state.id))
      .map(({ id }) => id);
  }

  async #send(sessionId: string | undefined, frameId: number | undefined): Promise<void> {
    const args = { sessionId, frameId, watch: [...this.#entries.keys()] };
    const { watches = [] } = await this.#client.call("debug_set_breakpoints", args);
    for (const { expression, ...state } of watches) {
      const entry = this.#entries.get(expression);
      if (entry) entry.state = state;
    }
  }

  #announce(entry: Entry): void {
    this.#editor.emit(new BreakpointEvent("changed", shown(entry)));
  }
}

const shown = ({ id, state }: Entry): DebugProtocol.Breakpoint => ({
  id,
  verified: state.verified,
  message: state.message,
});

async function isHidden(
  client: Client,
  { sessionId }: Session,
  { hiding }: Access,
): Promise<boolean> {
  for (const variablesReference of hiding?.scopes ?? []) {
    const page = { sessionId, variablesReference, count: limits.variablesPage };
    const { variables } = await client.call("debug_variables", page);
    if (variables.some(({ name }) => name === hiding?.name)) return true;
  }
  return false;
}
