// The members of ../host/stand-in.idl.
import type { EngineEvent } from "../../../native-worker/engines/engine.js";
import type { BenchFrame, Evaluation, Variable } from "../../../protocols/model/debug.js";
import { windowsPath } from "../../rigs/wine.js";
import type { ScriptRunner } from "./script-runner.js";

/** Each gives nothing, or `{ result, out }`, where `out` is for a by-ref last argument. */
export type Members = Record<string, (...args: any[]) => any>;

export const membersOf = (runner: ScriptRunner): Members => ({
  ...first(runner),
  ...second(runner),
  LoadData: (file) => runner.openFile(file),
});

const asVariable = ({ result, ...rest }: Evaluation): Variable => ({
  name: "",
  value: result,
  ...rest,
});

function first(runner: ScriptRunner): Members {
  const { host } = runner;
  const json = (value: unknown) => Buffer.from(JSON.stringify(value));
  const stackOf = (frames: BenchFrame[]) =>
    json(frames.map((f) => ({ ...f, source: windowsPath(f.source) })));
  const shown = (v: Variable) => ({
    n: v.name,
    v: v.value,
    t: v.type,
    h: v.variablesReference,
    len: v.indexedVariables,
  });

  function tell({ type, data }: EngineEvent) {
    if (type === "stopped") {
      const { reason, frames, scopes, locals, exception: { name, message } = {} as any } = data;
      // A table that was cut short is left out, and the client then asks for it.
      const stack = frames.length === data.totalFrames ? stackOf(frames) : undefined;
      const variables = locals.length === data.totalLocals ? json(locals.map(shown)) : undefined;
      void host.fire(
        "Stopped",
        reason,
        frames[0]?.line,
        variables,
        name,
        message,
        stack,
        json(scopes),
      );
    } else if (type === "output") {
      for (const { text, category } of data.entries) void host.fire("Output", text, category);
    } else if (type === "breakpoints.bound") {
      for (const { id, verified, at, message } of data.bindings) {
        void host.fire("BreakpointBound", id, verified, at?.line, at?.column, message);
      }
    } else if (type === "session.ended") {
      void host.fire("Finished", data.reason, data.exitCode, data.error?.message);
    }
  }

  return {
    async Launch(program, dataFile, stopOnEntry) {
      runner.openFile(dataFile);
      await runner.launch(program, stopOnEntry !== 0, tell);
      void host.fire("Started");
    },
    Continue: () => runner.resume("continue"),
    StepOver: () => runner.resume("over"),
    StepInto: () => runner.resume("into"),
    StepOut: () => runner.resume("out"),
    Pause: () => runner.target?.pause(),
    Stop: () => runner.stop(),
    AddBreakpoint: (id, source, line, column, condition, hitCondition, logMessage) =>
      runner.addBreakpoint({ id, source, line, column, condition, hitCondition, logMessage }),
    RemoveBreakpoint: (id) => runner.removeBreakpoint(id),
    ClearBreakpoints: () => runner.removeBreakpoint(),
    SetExceptionMode: (mode) => runner.setExceptionMode(mode),
    GetStack: async () => ({ result: stackOf(await runner.frames()) }),
    GetScopes: async (frame) => ({ result: json(await runner.scopes(frame)) }),
    async GetChildren(variablesReference, start, count) {
      const { variables, total } = await runner.variables(variablesReference, start, count);
      return { result: json(variables.map(shown)), out: total };
    },
    async Evaluate(expression, frameId, timeoutMs) {
      const value = await runner.evaluate(expression, frameId, timeoutMs);
      return { result: json(shown(asVariable(value))) };
    },
    async SetVariable(variablesReference, name, value) {
      const set = await runner.setVariable(variablesReference, name, value);
      return { result: json(shown(asVariable(set))) };
    },
  };
}

function second(runner: ScriptRunner): Members {
  const { host } = runner;
  const row = (v: Variable) => [
    v.variablesReference ?? 0,
    v.indexedVariables ?? -1,
    v.type,
    v.value,
    v.name,
  ];
  const stopReasons = ["pause", "step", "breakpoint", "entry", "exception"];

  function tell({ type, data }: EngineEvent) {
    if (type === "stopped") {
      const { reason, exception } = data;
      void host.fire("Rested", exception?.message, exception?.name, stopReasons.indexOf(reason));
    } else if (type === "output") {
      for (const { text, category } of data.entries) {
        void host.fire("Said", ["console", "stdout", "stderr"].indexOf(category), text);
      }
    } else if (type === "breakpoints.bound") {
      for (const { id, verified, at, message } of data.bindings) {
        void host.fire("Trapped", message, at?.column - 1, at?.line - 1, verified, id);
      }
    } else if (type === "session.ended") {
      const why = ["exited", "exception", "killed", "failed"].indexOf(data.reason);
      void host.fire("Done", data.error?.message, data.exitCode, why);
    }
  }

  // It cannot be told whether to stop on entry, so it always does.
  return {
    async Perform(program) {
      await runner.launch(program, true, tell);
      void host.fire("Woke");
      await runner.until("ended");
    },
    async Proceed() {
      await runner.resume("continue");
      await runner.until("stopped", "ended");
    },
    Advance: (how) => runner.resume((["into", "over", "out"] as const)[how]),
    Interrupt: () => runner.target?.pause(),
    Abandon: () => runner.stop(),
    Trap: (row, offset, logMessage, hitCondition, condition, source, id) =>
      runner.addBreakpoint({
        id,
        source,
        line: row + 1,
        column: offset + 1,
        condition,
        hitCondition,
        logMessage,
      }),
    Untrap: (id) => runner.removeBreakpoint(id),
    OnThrow: (policy) => runner.setExceptionMode((["all", "uncaught", "none"] as const)[policy]),
    Backtrace: async () => ({
      out: (await runner.frames())
        .map((f) => `${f.line - 1}|${f.column - 1}|${f.id}|${f.name}\r\n`)
        .join(""),
    }),
    Regions: async (frame) => ({
      result: (await runner.scopes(frame)).map((s) => [s.variablesReference, s.name]),
    }),
    async Open(count, start, variablesReference) {
      const { variables, total } = await runner.variables(variablesReference, start, count);
      return { result: total, out: variables.map(row) };
    },
    async Compute(timeoutMs, frameId, expression) {
      const value = await runner.evaluate(expression, frameId, timeoutMs);
      return { result: row(asVariable(value)) };
    },
    async Store(value, name, variablesReference) {
      return {
        result: row(asVariable(await runner.setVariable(variablesReference, name, value))),
      };
    },
  };
}
