import { BrokerError } from "../../../protocols/errors.js";
import type { SigningKey } from "../../../protocols/runtime/signing.js";
import type { Call, Handlers } from "../calls/call.js";
import type { Parts } from "../parts.js";
import { toStop } from "../sessions/stop-view.js";
import { historyOf } from "./history.js";
import { inReplayHandlers } from "./in-replay.js";
import { Recordings, type Recording } from "./recordings.js";
import { Replays } from "./replays.js";
import { Turns } from "./turns.js";

export interface ReplayService {
  handlers: Handlers;
  /** For calls whose session is a replay. */
  inReplay: Handlers;
  stop: () => void;
}

export interface ReplayOptions {
  /** For working copies. */
  folder: string;
  /** Signs exports. */
  labKey(): Promise<SigningKey>;
}

const SWEEP_MS = 10_000;
/** These work through whole recordings, so a user's calls of each take turns. */
const IN_TURN = new Set(["session_history", "session_export", "session_compare"]);

export function replayService(parts: Parts, options: ReplayOptions): ReplayService {
  const recordings = new Recordings(parts.context, options.folder);
  const replays = new Replays(parts, recordings);
  const recordingOf = async (
    call: Call,
    argument: string,
    sessionId?: string,
  ): Promise<Recording> =>
    recordings.latest(call, await replays.originOf(call, argument, sessionId));

  /** These take a session and a replay of it alike. */
  const either: Handlers = {
    session_history: async (args, call) =>
      historyOf((await recordingOf(call, "file", call.sessionId)).timeline, args),

    async session_export(_args, call) {
      const origin = await replays.originOf(call, "file", call.sessionId);
      const { hash, size, events } = await recordings.export(call, origin, await options.labKey());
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

    async session_compare(args, call) {
      const { compareSessions } = await import("../compare/compare-sessions.js");
      return compareSessions(parts, replays, args, call);
    },

    async session_check(args, call) {
      const { check } = await import("../compare/check.js");
      return check(parts, replays, args, call);
    },
  };

  return {
    handlers: bounded(handlers, recordings),
    inReplay: bounded({ ...either, ...inReplayHandlers(parts, replays) }, recordings),
    stop: startSweeping(parts, replays),
  };
}

/** The same handlers, each of which lets go of its recordings as it ends. */
function bounded(handlers: Handlers, recordings: Recordings): Handlers {
  type Handler = (args: unknown, call: Call) => unknown;
  const bound = ([name, handler]: [string, Handler]): [string, Handler] => {
    const turns = IN_TURN.has(name) ? new Turns() : undefined;
    const run: Handler = async (args, call) => {
      try {
        return await handler(args, call);
      } finally {
        recordings.release(call);
      }
    };
    return [name, turns ? (args, call) => turns.run(call.caller.user, () => run(args, call)) : run];
  };
  return Object.fromEntries(Object.entries(handlers as Record<string, Handler>).map(bound));
}

/** Returns the function that stops it. */
function startSweeping(
  { context: { core, logger, unattendedMs } }: Parts,
  replays: Replays,
): () => void {
  const sweep = (): void => {
    if (!core.isUp) return;
    replays.closeUnattended().catch((err: unknown) => {
      logger.warn({ err }, "Could not close the unattended replays");
    });
  };
  const timer = setInterval(sweep, Math.min(SWEEP_MS, unattendedMs / 2));
  return () => clearInterval(timer);
}
