// Looking at a script. The bench is asked only for what its stop did not carry.
import { BrokerError } from "../../../../protocols/errors.js";
import type { Snapshot } from "../../../../protocols/model/debug.js";
import { checkPaused } from "../../../../statecharts/index.js";
import type { Call, Handlers } from "../../calls/call.js";
import { loadProgram } from "../../programs/index.js";
import { parseResult } from "../../../../protocols/engine-requests.js";
import { MAIN_THREAD, noSuchSource, sourceResult } from "../bench-results.js";
import type { SessionLog } from "../session-log.js";
import { fromSnapshot, stackFrom, toSnapshot, toStop } from "../stop-view.js";
import { askUnderLease, findSession, sessionOf, type Parts } from "../../parts.js";

export function inspectHandlers(parts: Parts): Handlers {
  async function paused(call: Call): Promise<{ session: SessionLog; snapshot: Snapshot }> {
    const session = await sessionOf(parts, call);
    checkPaused(session.state);
    return { session, snapshot: session.state.context.stop as Snapshot };
  }

  /** The program and the files of its stack are the session's. Any other is the bench's own. */
  async function readOnBench(session: SessionLog, call: Call, source: string): Promise<unknown> {
    const frames = session.state.context.stop?.frames ?? [];
    const shown = [session.created.launch.program, ...frames.map((frame) => frame.source)];
    if (!shown.includes(source)) {
      const bench = parts.benches.require(call.bench);
      await parts.disk.admit(call, bench, { path: source, purpose: "read" });
    }
    return session.ask(call, { kind: "source", source });
  }

  return {
    async debug_current_state(_args, call) {
      const session = await findSession(parts, call);
      return session ? toStop(session.moment) : { state: "idle" };
    },

    debug_read_output: async (args, call) => (await sessionOf(parts, call)).output.page(args),

    async debug_snapshot(args, call) {
      const { session, snapshot } = await paused(call);
      return toSnapshot({ ...session.moment, snapshot }, args);
    },

    async debug_stack_trace(args, call) {
      const { session, snapshot } = await paused(call);
      return stackFrom(args, async (page) => {
        const known = fromSnapshot.stackTrace(snapshot, page);
        if (known) return known;
        const { threadId, start, count } = page;
        const answer = await session.ask(call, { kind: "stackTrace", threadId, start, count });
        const { frames, total } = parseResult("stackTrace", answer);
        const program = await session.program();
        return { frames: frames.map((frame) => program.frame(frame)), total };
      });
    },

    async debug_scopes({ frameId }, call) {
      const { session, snapshot } = await paused(call);
      const known = fromSnapshot.scopes(snapshot, frameId);
      if (known || frameId === undefined) return known ?? { scopes: [] };
      return {
        scopes: parseResult("scopes", await session.ask(call, { kind: "scopes", frameId })),
      };
    },

    async debug_variables(args, call) {
      const { session, snapshot } = await paused(call);
      const { variablesReference, start, count } = args;
      const command = { kind: "variables", variablesReference, start, count } as const;
      return (
        fromSnapshot.variables(snapshot, args) ??
        parseResult("variables", await session.ask(call, command))
      );
    },

    async debug_evaluate({ sessionId, ...request }, call) {
      const options = { takesMs: request.timeoutMs };
      return parseResult(
        "evaluate",
        await askUnderLease(parts, call, { kind: "evaluate", ...request }, options),
      );
    },

    async debug_set_variable({ sessionId, ...request }, call) {
      return parseResult(
        "evaluate",
        await askUnderLease(parts, call, { kind: "setVariable", ...request }),
      );
    },

    async debug_threads(_args, call) {
      const session = await sessionOf(parts, call);
      const { capabilities, stop } = session.state.context;
      if (session.hasEnded) return { threads: [] };
      if (!capabilities?.includes("threads")) {
        return { threads: [{ ...MAIN_THREAD, id: stop?.threadId ?? MAIN_THREAD.id }] };
      }
      return { threads: parseResult("threads", await session.ask(call, { kind: "threads" })) };
    },

    async debug_source(args, call) {
      const session = await sessionOf(parts, call);
      const found = await session.program();
      const wanted = args.source ?? session.created.launch.program;
      const source = found.find(wanted);
      if (source === undefined) throw noSuchSource(wanted, found.program.paths);
      const text = found.program.text(source) ?? (await readOnBench(session, call, source));
      return sourceResult(source, parseResult("source", text));
    },

    async debug_resolve_source({ source, line, column, sessionId }, call) {
      const bundle = call.attached.program;
      if (bundle && sessionId === undefined) {
        return (await loadProgram(parts.context.files, bundle)).resolve(bundle.path, line, column);
      }
      const found = await (await findSession(parts, call))?.program();
      const known = found?.find(source);
      if (found && known !== undefined) return found.program.resolve(known, line, column);
      throw new BrokerError("BAD_FILE", `Cannot read ${source}: there is no such file.`, {
        remedy: "Give the path of a .ts file or of the script built from it.",
      });
    },
  };
}
