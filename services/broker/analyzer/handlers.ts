import type { Handlers } from "../calls/call.js";
import type { InspectableOf } from "../sessions/inspectable.js";
import { AnalyzerResults } from "./results.js";

export function analyzerHandlers(inspect: InspectableOf) {
  return {
    async analyzer_results(args, call) {
      const script = await inspect(call);
      const results = new AnalyzerResults(args);
      for await (const event of script.resultEvents()) results.add(event);
      const { sessionId, state } = script.view;
      return { sessionId, state, ...results.result() };
    },
  } satisfies Handlers;
}
