import { parseResult } from "../../../protocols/engine-requests.js";
import type { SessionEvent } from "../../../protocols/events/session.js";
import type { Snapshot } from "../../../protocols/model/debug.js";
import { checkPaused } from "../../../statecharts/index.js";
import type { Benches } from "../benches/benches.js";
import type { Call } from "../calls/call.js";
import type { ServerDisk } from "../calls/server-disk.js";
import { onlyThread, type Inspectable } from "./inspectable.js";
import { askUnderLease, sessionOf } from "./session-of-call.js";

/** Answers by asking the session's bench. */
export async function inspectLive(
  benches: Benches,
  disk: ServerDisk,
  call: Call,
): Promise<Inspectable> {
  const session = await sessionOf(benches, call);
  // Taken now, so that a script that keeps printing cannot keep this call reading.
  const { view, lastSeq } = session;
  return {
    view,
    program: () => session.program(),
    output: (page) => session.output.page(page),

    snapshot() {
      checkPaused(session.state);
      return session.state.context.stop as Snapshot;
    },

    async stack({ threadId, start, count }) {
      const answer = await session.ask(call, { kind: "stackTrace", threadId, start, count });
      return (await session.program()).stack(answer);
    },

    scopes: async (frameId) =>
      parseResult("scopes", await session.ask(call, { kind: "scopes", frameId })),

    variables: async ({ sessionId, ...page }) =>
      parseResult("variables", await session.ask(call, { kind: "variables", ...page })),

    async evaluate({ sessionId, ...request }) {
      const options = { takesMs: request.timeoutMs };
      const answer = await askUnderLease(benches, call, { kind: "evaluate", ...request }, options);
      return parseResult("evaluate", answer);
    },

    async threads() {
      const { capabilities, stop } = session.state.context;
      if (session.hasEnded) return [];
      if (!capabilities?.includes("threads")) return onlyThread(stop);
      return parseResult("threads", await session.ask(call, { kind: "threads" }));
    },

    /** The program and the files of its stack are the session's. Any other is the bench's own. */
    async source(source) {
      const frames = session.state.context.stop?.frames ?? [];
      if (
        source !== session.created.launch.program &&
        !frames.some((frame) => frame.source === source)
      ) {
        await disk.admit(call, benches.require(call.bench), { path: source, purpose: "read" });
      }
      return parseResult("source", await session.ask(call, { kind: "source", source }));
    },

    async *resultEvents() {
      for (let cursor = 0; cursor < lastSeq && !call.signal.aborted;) {
        const page = await session.events({ cursor, types: ["output", "analyzer"], limit: 10_000 });
        yield* page.events as SessionEvent[];
        cursor = page.hasMore ? page.nextCursor : lastSeq;
      }
    },
  };
}
