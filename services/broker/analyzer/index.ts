import type { SessionEvent } from "../../../protocols/events/session.js";
import type { Handlers } from "../calls/call.js";
import { sessionOf, type Parts } from "../parts.js";
import { AnalyzerResults } from "./results.js";

export function analyzerHandlers(parts: Parts): Handlers {
  return {
    async analyzer_results(args, call) {
      const session = await sessionOf(parts, call);
      // Taken now, so that a script that keeps printing cannot keep this call reading.
      const { lastSeq, summary } = session;
      const results = new AnalyzerResults(args);
      for (let cursor = 0; cursor < lastSeq && !call.signal.aborted;) {
        const page = await session.events({ cursor, types: ["output", "analyzer"], limit: 10_000 });
        for (const event of page.events) results.add(event as SessionEvent);
        cursor = page.hasMore ? page.nextCursor : lastSeq;
      }
      return { sessionId: session.id, state: summary.state, ...results.result() };
    },
  };
}
