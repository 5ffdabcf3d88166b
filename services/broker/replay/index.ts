import { BrokerError } from "../../../protocols/errors.js";
import type { Call, Handlers } from "../call.js";
import type { Parts } from "../handlers/parts.js";
import { toStop } from "../sessions/stop-view.js";
import { historyOf } from "./history.js";
import { inReplayHandlers } from "./in-replay.js";
import { Recordings, type Recording } from "./recordings.js";
import { Replays } from "./replays.js";

export interface ReplayService {
  handlers: Handlers;
  /** For calls whose session is a replay. */
  inReplay: Handlers;
}

export function replayService(parts: Parts, folder: string): ReplayService {
  const recordings = new Recordings(parts.context, folder);
  const replays = new Replays(parts, recordings);
  const recordingOf = async (
    call: Call,
    argument: string,
    sessionId?: string,
  ): Promise<Recording> => recordings.latest(await replays.originOf(call, argument, sessionId));

  /** These take a session and a replay of it alike. */
  const either: Handlers = {
    session_history: async (args, call) =>
      historyOf((await recordingOf(call, "file", call.sessionId)).timeline, args),

    async session_export(_args, call) {
      const recording = await recordingOf(call, "file", call.sessionId);
      const events = recording.timeline.events.length;
      const { hash, size } = await recordings.export(recording);
      return { handle: hash, size, events };
    },
  };

  const handlers: Handlers = {
    ...either,

    async session_replay({ sessionId, file, at = 0 }, call) {
      if (sessionId !== undefined && file !== undefined) {
        throw new BrokerError(
          "INVALID_ARGUMENT",
          "session_replay: both sessionId and file were given.",
          {
            remedy: "Give one of them.",
          },
        );
      }
      const replay = await replays.open(call, await replays.originOf(call, "file", sessionId), at);
      await parts.clients.update(call, (state) => ({ ...state, sessionId: replay.id }));
      return toStop(replay.moment);
    },

    async session_compare({ a, b, tolerance }, call) {
      const { compare } = await import("./compare.js");
      const both = { a: await recordingOf(call, "a", a), b: await recordingOf(call, "b", b) };
      return compare(both, { tolerance });
    },

    async session_check(args, call) {
      const { check } = await import("./check.js");
      return check(parts, replays, args, call);
    },
  };

  return { handlers, inReplay: { ...either, ...inReplayHandlers(parts, replays) } };
}
