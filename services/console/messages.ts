// What the gateway and the page say to each other. Types only: both import it.
import type { WireError } from "../../protocols/errors.js";
import type { SessionEvent } from "../../protocols/events/session.js";
import type { Result } from "../../protocols/operations/index.js";
import type { BenchSummary } from "../../protocols/operations/lease.js";
import type { Watched } from "../client/index.js";

export interface Account extends Result<"whoami"> {
  /** user/label, as a session names its controller. */
  client: string;
  /** The operations that the role allows. The broker decides; this only hides controls. */
  may: string[];
}

export interface Lab {
  benches: BenchSummary[];
  newest: Result<"session_list">;
}

export type LoggedEvent = Watched<SessionEvent>;

/** One line of a feed. An empty one says that all is well. */
export interface Frame {
  lab?: Lab;
  events?: LoggedEvent[];
  /** Every event stored when the feed began has been sent. */
  caughtUp?: true;
  /** The feed ends with this. */
  error?: WireError;
}

export interface Snippet {
  /** Where it goes, or what it does. */
  caption: string;
  text: string;
}

export interface Tool {
  title: string;
  /** Known only where the browser is on the gateway's machine. */
  installed?: boolean;
  snippets: Snippet[];
}

export interface Setup {
  agents: Tool[];
  editors: Tool[];
}
