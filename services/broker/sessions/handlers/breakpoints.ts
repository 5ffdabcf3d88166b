import { BrokerError, hasCode } from "../../../../protocols/errors.js";
import type { SessionEvent } from "../../../../protocols/events/session.js";
import type { Result } from "../../../../protocols/operations/index.js";
import { pathKey } from "../../../../protocols/text/paths.js";
import type { Files } from "../../../../protocols/wire/file-transfer.js";
import { checkLive, type Session } from "../../../../statecharts/index.js";
import type { Call, Handlers } from "../../calls/call.js";
import { loadProgram } from "../../programs/index.js";
import { bindingOf, breakpointsSet, toSpecs, type BreakpointSet } from "../breakpoints.js";
import type { SessionLog } from "../session-log.js";
import { findSession, underLease } from "../session-of-call.js";
import type { Benches } from "../../benches/benches.js";
import type { Clients } from "../../calls/clients.js";

const SOURCES_KEPT = 200;

type Settings = (session: Session) => SessionEvent[];

export function breakpointHandlers(benches: Benches, clients: Clients, files: Files) {
  /** The call's session, if it is one that a setting can still reach. */
  async function liveSession(
    call: Call,
    named: string | undefined,
  ): Promise<SessionLog | undefined> {
    const session = await findSession(benches, call).catch((error: unknown) => {
      if (named === undefined && hasCode(error, "NO_SESSION")) return undefined;
      throw error;
    });
    if (session && named !== undefined) checkLive(session.state);
    return session?.hasEnded ? undefined : session;
  }

  async function configure(session: SessionLog, call: Call, decide: Settings): Promise<void> {
    await underLease(benches, call, () => logSettings(session, call, decide));
    await deliverSettings(session, call);
  }

  async function keepForLaunch(
    call: Call,
    set: BreakpointSet,
    message: string,
  ): Promise<Result<"debug_set_breakpoints">> {
    await clients.update(call, (state) => {
      const others = state.breakpoints.filter(
        ({ source }) => pathKey(source) !== pathKey(set.source),
      );
      const breakpoints = set.specs.length > 0 ? [...others, set] : others;
      return { ...state, breakpoints: breakpoints.slice(-SOURCES_KEPT) };
    });
    return { breakpoints: set.specs.map(({ line }) => ({ line, verified: false, message })) };
  }

  return {
    async debug_set_breakpoints(args, call) {
      const specs = toSpecs(args.lines);
      const session = await liveSession(call, args.sessionId);
      const found = await session?.program();
      const source = found?.find(args.source);
      if (!session || !found || source === undefined) {
        const why = session ? "Not a source of this session; kept" : "Kept";
        return keepForLaunch(call, { source: args.source, specs }, `${why} for the next launch.`);
      }
      const owner = call.caller.client;
      await configure(session, call, ({ context: { breakpoints: existing, capabilities } }) => {
        const setting = { program: found.program, owner, existing, capabilities };
        return [breakpointsSet({ source, specs }, { ...setting, newId: session.newBreakpointId })];
      });
      const own = session.state.context.breakpoints.filter(
        (set) => set.owner === owner && set.source === source,
      );
      return { breakpoints: own.map(bindingOf) };
    },

    async debug_set_exception_breakpoints({ mode, sessionId }, call) {
      const session = await liveSession(call, sessionId);
      if (session)
        await configure(session, call, () => [{ type: "exceptions.set", data: { mode } }]);
      else await clients.update(call, (state) => ({ ...state, exceptions: mode }));
      return { ok: true };
    },

    async debug_resolve_source({ source, line, column, sessionId }, call) {
      const bundle = call.attached.program;
      if (bundle && sessionId === undefined) {
        return (await loadProgram(files, bundle)).resolve(bundle.path, line, column);
      }
      const found = await (await findSession(benches, call))?.program();
      const known = found?.find(source);
      if (found && known !== undefined) return found.program.resolve(known, line, column);
      throw new BrokerError("BAD_FILE", `Cannot read ${source}: there is no such file.`, {
        remedy: "Give the path of a .ts file or of the script built from it.",
      });
    },
  } satisfies Handlers;
}

export function logSettings(session: SessionLog, call: Call, decide: Settings): Promise<void> {
  return session.change(call.author, (state) => {
    checkLive(state);
    return decide(state);
  });
}

/** Gives the bench the settings in the log: now, or when its link is back. */
export async function deliverSettings(session: SessionLog, call: Call): Promise<void> {
  await session.sendSettings(call).catch((error: unknown) => {
    if (!hasCode(error, "BENCH_OFFLINE")) throw error;
  });
}
