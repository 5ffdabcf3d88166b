import { BrokerError } from "../../../protocols/errors.js";
import type { SigningKey } from "../../../protocols/runtime/signing.js";
import { benchOf } from "../../../protocols/ids.js";
import type { Stop } from "../../../protocols/model/debug.js";
import type { Result } from "../../../protocols/operations/index.js";
import type { Call, Handlers } from "../calls/call.js";
import type { Clients } from "../calls/clients.js";
import { toSpecs } from "../sessions/breakpoints.js";
import { toStop } from "../sessions/stop-view.js";
import { pageOfEvents } from "../store/event-page.js";
import { bindInReplay } from "./breakpoints.js";
import type { ReplayCursor } from "./cursor.js";
import { historyOf } from "./history.js";
import type { Replays } from "./replays.js";

/** The operations that only recordings and replays have. `labKey` signs exports. */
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

/** The operations that do one thing to a live session, and another to a replay. */
export function inReplayHandlers(replays: Replays, clients: Clients) {
  const stopOf = async (_args: unknown, call: Call): Promise<Stop> =>
    toStop((await replays.get(call)).view);

  return {
    debug_continue: (_args, call) => replays.move(call, "continue"),
    debug_step_over: (_args, call) => replays.move(call, "over"),
    debug_step_into: (_args, call) => replays.move(call, "into"),
    debug_step_out: (_args, call) => replays.move(call, "out"),
    debug_wait_for_paused: stopOf,
    debug_pause: stopOf,

    async debug_disconnect(_args, call) {
      const { sessionId = "" } = call;
      await replays.close(call, sessionId);
      return { sessionId, state: "terminated", reason: "disconnected" };
    },

    async debug_set_breakpoints({ source: wanted, lines }, call) {
      const replay = await replays.get(call);
      const source = replay.recording.program.find(wanted) ?? wanted;
      const breakpoints = replay.setBreakpoints({ source, specs: toSpecs(lines) });
      await replays.save(replay);
      return { breakpoints };
    },

    // A replay stops at each exception that the session stopped at, and has no others.
    debug_set_exception_breakpoints: () => ({ ok: true }),

    async debug_resolve_source({ source, line, column }, call) {
      const sources = (await replays.get(call)).recording.program;
      return sources.program.resolve(sources.require(source), line, column);
    },

    async session_attach(_args, call) {
      const replay = await replays.get(call);
      await clients.selectSession(call, replay.id);
      return { ...toStop(replay.view), controller: replay.state.owner };
    },

    // A replay has no news. Watching one keeps it open, without keeping its recording in memory.
    async session_watch(_args, call) {
      await replays.attend(call, call.sessionId ?? "");
      return { lastSeq: 0 };
    },

    session_detach: () => ({ ok: true }),
    session_describe: async (_args, call) => describe(await replays.get(call)),

    async session_events(query, call) {
      const { recording } = await replays.get(call);
      await recording.catchUp();
      const { events } = recording.timeline;
      return pageOfEvents(events.from(query.cursor), events.length, query);
    },
  } satisfies Handlers;
}

function describe(replay: ReplayCursor): Result<"session_describe"> {
  const { recording, state } = replay;
  const { timeline, program } = recording;
  const { data, actor, at } = timeline.created;
  return {
    sessionId: replay.id,
    replayOf: timeline.sessionId,
    bench: benchOf(timeline.sessionId),
    state: replay.view.state,
    program: program.entry,
    controller: state.owner,
    engine: data.engine.name,
    owner: actor,
    startedAt: at,
    endedAt: timeline.ending?.at,
    reason: timeline.ending?.reason,
    engineKind: data.engine.kind,
    capabilities: ["evaluate", "conditionalBreakpoints", "hitBreakpoints"],
    script: program.script,
    sources: [...program.program.paths],
    dataFile: data.launch.dataFile,
    breakpoints: (state.breakpoints ?? []).flatMap(({ source, specs }) =>
      specs.map((spec) => ({
        ...bindInReplay(recording, source, spec).binding,
        owner: state.owner,
        source,
        spec,
      })),
    ),
    lastSeq: timeline.events.length,
  };
}
