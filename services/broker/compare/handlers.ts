import type { CallTargetResolver } from "../calls/authorize.js";
import type { Handlers, RunCall } from "../calls/call.js";
import type { Files } from "../../../protocols/wire/file-transfer.js";
import type { Replays } from "../replay/replays.js";

/** The code that compares is loaded at its first use, since most brokers never need it. */
export function compareHandlers(
  replays: Replays,
  run: RunCall,
  targets: CallTargetResolver,
  files: Files,
) {
  return {
    session_compare: (args, call) =>
      replays.recordings.inTurn(call, async () => {
        const { compareSessions } = await import("./compare-sessions.js");
        return compareSessions({ replays, run, call }, targets, args);
      }),

    async session_check(args, call) {
      const { check } = await import("./check.js");
      return check({ replays, run, call }, files, args);
    },
  } satisfies Handlers;
}
