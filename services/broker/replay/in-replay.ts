// The debug_* operations, when their session is a replay.
import { benchOf } from "../../../protocols/ids.js";
import type { Stop } from "../../../protocols/model/debug.js";
import type { Result } from "../../../protocols/operations/index.js";
import { AnalyzerResults } from "../analyzer/results.js";
import type { Call, Handlers } from "../calls/call.js";
import type { Parts } from "../parts.js";
import { pageOfEvents } from "../store/event-page.js";
import { parseResult } from "../../../protocols/engine-requests.js";
import { MAIN_THREAD, noSuchSource, sourceResult } from "../sessions/bench-results.js";
import { toSpecs } from "../sessions/breakpoints.js";
import { stackFrom, toSnapshot, toStop } from "../sessions/stop-view.js";
import { bindInReplay } from "./breakpoints.js";
import { evaluateRecorded } from "./evaluate.js";
import { notRecorded } from "./recorded-reads.js";
import type { Move, ReplayCursor } from "./cursor.js";
import type { Replays } from "./replays.js";
import type { Timeline } from "./timeline.js";

export function inReplayHandlers({ clients }: Parts, replays: Replays): Handlers {
  const stopOf = async (_args: unknown, call: Call): Promise<Stop> =>
    toStop((await replays.get(call)).moment);

  const moving =
    (move: Move) =>
    async (_args: unknown, call: Call): Promise<Stop> => {
      const replay = await replays.get(call);
      const { timeline } = replay.recording;
      const backwards = move === "back" || move === "reverse";
      if (!backwards && !timeline.ending) await replay.recording.catchUp();
      const fromSeq = replay.state.seq;
      const arrived = replay.move(move);
      const stop = toStop(replay.moment);
      await replays.save(replay);

      const warnings = arrived
        ? []
        : [`This is the ${backwards ? "start" : "end"} of the recording.`];
      const { cappedAt = Infinity } = timeline;
      if (fromSeq < cappedAt !== replay.state.seq < cappedAt) {
        warnings.push(
          `Statements were recorded only up to event ${cappedAt}; after that, only stops.`,
        );
      }
      return warnings.length > 0 ? { ...stop, warnings } : stop;
    };

  return {
    debug_continue: moving("continue"),
    debug_step_over: moving("over"),
    debug_step_into: moving("into"),
    debug_step_out: moving("out"),
    debug_step_back: moving("back"),
    debug_reverse_continue: moving("reverse"),
    debug_current_state: stopOf,
    debug_wait_for_paused: stopOf,
    debug_pause: stopOf,

    async replay_seek({ at }, call) {
      const replay = await replays.get(call);
      if (at > replay.recording.timeline.events.length) await replay.recording.catchUp();
      replay.seek(at);
      const stop = toStop(replay.moment);
      await replays.save(replay);
      return stop;
    },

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

    async debug_read_output(args, call) {
      const { recording, point } = await replays.get(call);
      return recording.timeline.output.page(args, point?.outputTotal);
    },

    async analyzer_results(args, call) {
      const { id, recording, point, moment } = await replays.get(call);
      const results = new AnalyzerResults(args);
      for (const event of recording.timeline.between(0, point?.seq)) results.add(event);
      return { sessionId: id, state: moment.state, ...results.result() };
    },

    async debug_snapshot(args, call) {
      const replay = await replays.get(call);
      return toSnapshot({ ...replay.moment, snapshot: replay.reads.snapshot }, args);
    },

    async debug_stack_trace(args, call) {
      const { reads } = await replays.get(call);
      return stackFrom(args, (page) => reads.stackTrace(page));
    },

    debug_variables: async (args, call) => (await replays.get(call)).reads.variables(args),

    async debug_scopes({ frameId }, call) {
      const scopes = (await replays.get(call)).reads.scopes(frameId);
      if (!scopes) throw notRecorded("What is in that frame");
      return { scopes };
    },

    async debug_evaluate(args, call) {
      const { reads, recording } = await replays.get(call);
      return evaluateRecorded(reads, args, recording.timeline.created.data.engine.kind);
    },

    async debug_threads(_args, call) {
      const replay = await replays.get(call);
      const { snapshot } = replay.moment;
      const asked = snapshot && replay.reads.all("threads")[0];
      if (asked) return { threads: parseResult("threads", asked.result) };
      return { threads: [{ ...MAIN_THREAD, id: snapshot?.threadId ?? MAIN_THREAD.id }] };
    },

    async debug_source(args, call) {
      const { timeline, program: found } = (await replays.get(call)).recording;
      const wanted = args.source ?? timeline.created.data.launch.program;
      const source = found.find(wanted);
      if (source === undefined) throw noSuchSource(wanted, found.program.paths);
      return sourceResult(source, found.program.text(source) ?? sourceReadLive(timeline, source));
    },

    async debug_resolve_source({ source: wanted, line, column }, call) {
      const found = (await replays.get(call)).recording.program;
      const source = found.find(wanted);
      if (source === undefined) throw noSuchSource(wanted, found.program.paths);
      return found.program.resolve(source, line, column);
    },

    async session_attach(_args, call) {
      const replay = await replays.get(call);
      await clients.update(call, (state) => ({ ...state, sessionId: replay.id }));
      return { ...toStop(replay.moment), controller: replay.state.owner };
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
  };
}

/** The text of a file on the bench is in the log if anyone read it while the session was live. */
function sourceReadLive(timeline: Timeline, source: string): string {
  const asked = new Set<string>();
  for (const { type, data } of timeline.between(0)) {
    if (
      type === "command.accepted" &&
      data.command.kind === "source" &&
      data.command.source === source
    ) {
      asked.add(data.commandId);
    }
    if (type === "command.done" && asked.has(data.commandId))
      return parseResult("source", data.result);
  }
  throw notRecorded(`The text of ${source}`);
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
    state: replay.moment.state,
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
