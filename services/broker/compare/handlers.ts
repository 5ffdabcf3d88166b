import type { Handlers } from "../calls/call.js";
import type { Comparison } from "./witnessed-runs.js";

/** The code that compares is loaded at its first use, since most brokers never need it. */
export function compareHandlers(needs: Omit<Comparison, "call">) {
  return {
    session_compare: (args, call) =>
      needs.replays.recordings.inTurn(call, async () =>
        (await import("./compare-sessions.js")).compareSessions({ ...needs, call }, args),
      ),
    session_check: async (args, call) =>
      (await import("./check.js")).check({ ...needs, call }, args),
  } satisfies Handlers;
}
