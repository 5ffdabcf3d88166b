// The operations that only recordings and replays have.
import { BrokerError } from "../../../protocols/errors.js";
import type { SigningKey } from "../../../protocols/runtime/signing.js";
import type { Handlers } from "../calls/call.js";
import { toStop } from "../sessions/stop-view.js";
import { historyOf } from "./history.js";
import type { Replays } from "./replays.js";

/** `labKey` signs exports. */
export function replayHandlers(replays: Replays, labKey: () => Promise<SigningKey>) {
  const { recordings } = replays;
  return {
    async session_replay({ sessionId, file, at = 0 }, call) {
      if (sessionId !== undefined && file !== undefined) {
        const message = "session_replay: both sessionId and file were given.";
        throw new BrokerError("INVALID_ARGUMENT", message, { remedy: "Give one of them." });
      }
      const replay = await replays.open(call, await replays.originOf(call, "file", sessionId), at);
      return toStop(replay.view);
    },

    debug_step_back: (_args, call) => replays.move(call, "back"),
    debug_reverse_continue: (_args, call) => replays.move(call, "reverse"),

    async replay_seek({ at }, call) {
      const replay = await replays.get(call);
      if (at > replay.recording.timeline.events.length) await replay.recording.catchUp();
      replay.seek(at);
      const stop = toStop(replay.view);
      await replays.save(replay);
      return stop;
    },

    session_history: (args, call) =>
      recordings.inTurn(call, async () => {
        const origin = await replays.originOf(call, "file", call.sessionId);
        return historyOf((await recordings.latest(call, origin)).timeline, args);
      }),

    session_export: (_args, call) =>
      recordings.inTurn(call, async () => {
        const origin = await replays.originOf(call, "file", call.sessionId);
        const { hash, size, events } = await recordings.export(call, origin, await labKey());
        return { handle: hash, size, events };
      }),
  } satisfies Handlers;
}
