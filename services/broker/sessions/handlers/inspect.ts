// Looking at a script, in a live session and in a replay alike.
import { limits } from "../../../../protocols/limits.js";
import type { Handlers } from "../../calls/call.js";
import type { InspectableOf } from "../inspectable.js";
import { fromSnapshot, stackFrom, toSnapshot, toStop } from "../stop-view.js";

export function inspectHandlers(inspect: InspectableOf) {
  return {
    debug_current_state: async (_args, call) =>
      call.sessionId === undefined ? { state: "idle" } : toStop((await inspect(call)).view),
    debug_read_output: async (args, call) => (await inspect(call)).output(args),
    debug_evaluate: async (args, call) => (await inspect(call)).evaluate(args),
    debug_threads: async (_args, call) => ({ threads: await (await inspect(call)).threads() }),

    async debug_snapshot(args, call) {
      const script = await inspect(call);
      return toSnapshot({ ...script.view, snapshot: script.snapshot() }, args);
    },

    async debug_stack_trace(args, call) {
      const script = await inspect(call);
      const snapshot = script.snapshot();
      return stackFrom(
        args,
        (page) => fromSnapshot.stackTrace(snapshot, page) ?? script.stack(page),
      );
    },

    async debug_scopes({ frameId }, call) {
      const script = await inspect(call);
      const { frames, scopes } = script.snapshot();
      const isTop = frameId === undefined || frameId === frames[0]?.id;
      return { scopes: isTop ? scopes : await script.scopes(frameId) };
    },

    async debug_variables(args, call) {
      const script = await inspect(call);
      return fromSnapshot.variables(script.snapshot(), args) ?? script.variables(args);
    },

    async debug_source(args, call) {
      const script = await inspect(call);
      const sources = await script.program();
      const source = sources.require(args.source ?? script.entry);
      const whole = sources.program.text(source) ?? (await script.source(source));
      const text = whole.slice(0, limits.messageBytes / 8);
      return { source, text, omittedChars: whole.length - text.length || undefined };
    },
  } satisfies Handlers;
}
