// Joining, leaving and reading a session.
import { hasCode } from "../../../../protocols/errors.js";
import type { SessionEvent } from "../../../../protocols/events/session.js";
import { log } from "../../../../protocols/wire/subjects.js";
import type { Session } from "../../../../statecharts/index.js";
import { checkRole } from "../../calls/authorize.js";
import type { Handlers } from "../../calls/call.js";
import type { Watchers } from "../../calls/watchers.js";
import { bindingOf } from "../breakpoints.js";
import { toStop } from "../stop-view.js";
import type { Visits } from "../visits.js";
import { deliverSettings, logSettings } from "./breakpoints.js";
import { sessionOf, underLease } from "../session-of-call.js";
import type { Benches } from "../../benches/benches.js";
import type { Clients } from "../../calls/clients.js";

export function attachmentHandlers(
  benches: Benches,
  clients: Clients,
  visits: Visits,
  watchers: Watchers,
) {
  return {
    async session_attach({ control }, call) {
      if (control) checkRole(call.caller, "operator", "Taking control");
      const session = await sessionOf(benches, call);
      const request = (type: "take-control" | "hand-back"): Promise<void> =>
        session.request(call.author, { type, by: call.caller.client });
      if (control) await underLease(benches, call, () => request("take-control"));
      else if (control === false) await request("hand-back");
      visits.set(session, call, undefined);
      await clients.selectSession(call, session.id);
      return { ...toStop(session.view), controller: session.summary.controller };
    },

    async session_detach(_args, call) {
      const session = await sessionOf(benches, call);
      const owner = call.caller.client;
      const clearOwn = ({ context }: Session): SessionEvent[] => {
        const own = context.breakpoints.filter((set) => set.owner === owner);
        const cleared = [...new Set(own.map(({ source }) => source))].map(
          (source): SessionEvent => ({
            type: "breakpoints.set",
            data: { owner, source, breakpoints: [] },
          }),
        );
        if (!context.watches.some((watch) => watch.owner === owner)) return cleared;
        return [...cleared, { type: "watches.set", data: { owner, watches: [] } }];
      };
      // Control goes last, so that whoever gets it cannot run into the leaver's breakpoints.
      try {
        if (clearOwn(session.state).length > 0) {
          await logSettings(session, call, clearOwn);
          await deliverSettings(session, call);
        }
      } catch (error) {
        if (!hasCode(error, "NO_SESSION")) throw error;
      } finally {
        await session.request(call.author, { type: "hand-back", by: owner });
      }
      return { ok: true };
    },

    async session_describe(_args, call) {
      const session = await sessionOf(benches, call);
      const { program, script } = await session.program();
      const { engine, launch } = session.created;
      const { capabilities, breakpoints } = session.state.context;
      return {
        ...session.summary,
        engineKind: engine.kind,
        capabilities: [...(capabilities ?? [])],
        script,
        sources: [...program.paths],
        dataFile: launch.dataFile,
        breakpoints: breakpoints.map((set) => {
          const { owner, source, spec } = set;
          return { ...bindingOf(set), owner, source, spec };
        }),
        lastSeq: session.lastSeq,
      };
    },

    session_events: async (query, call) => (await sessionOf(benches, call)).events(query),

    async session_watch(_args, call) {
      const session = await sessionOf(benches, call);
      watchers.renew(log.session(session.id), call.caller.user);
      return { lastSeq: session.lastSeq };
    },
  } satisfies Handlers;
}
