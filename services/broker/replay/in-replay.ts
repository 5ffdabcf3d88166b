// The operations that do one thing to a live session, and another to a replay.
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
import type { Replays } from "./replays.js";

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
  const {
    data: { engine, launch },
    actor,
    at,
  } = timeline.created;
  return {
    sessionId: replay.id,
    replayOf: timeline.sessionId,
    bench: benchOf(timeline.sessionId),
    state: replay.view.state,
    program: launch.program,
    controller: state.owner,
    engine: engine.name,
    owner: actor,
    startedAt: at,
    endedAt: timeline.ending?.at,
    reason: timeline.ending?.reason,
    engineKind: engine.kind,
    capabilities: ["evaluate", "conditionalBreakpoints", "hitBreakpoints"],
    script: launch.bundle?.script.path ?? launch.program,
    sources: [...program.program.paths],
    dataFile: launch.dataFile,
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
