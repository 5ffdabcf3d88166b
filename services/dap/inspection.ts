// The requests that look at a script.
import type { DebugProtocol } from "@vscode/debugprotocol";
import { BrokerError } from "../../protocols/errors.js";
import { limits } from "../../protocols/limits.js";
import type { Frame, Variable } from "../../protocols/model/debug.js";
import { isConsoleCommand, runConsoleCommand } from "./console.js";
import type { Debuggee } from "./debuggee.js";
import type { Arguments, Request } from "./requests.js";

type Body<R extends DebugProtocol.Response> = Promise<R["body"]>;

export async function stackTrace(
  debuggee: Debuggee,
  { threadId, startFrame, levels }: Arguments<"stackTrace">,
  { signal }: Request,
): Body<DebugProtocol.StackTraceResponse> {
  const count = Math.min(levels || Infinity, limits.variablesPage);
  const args = { threadId: debuggee.thread(threadId), start: startFrame, count };
  const { frames, total } = await debuggee.call("debug_stack_trace", args, { signal });
  const stackFrames = await Promise.all(frames.map((frame) => stackFrame(debuggee, frame)));
  return { stackFrames, totalFrames: total };
}

async function stackFrame(
  { context: { editor, sources }, sessionId }: Debuggee,
  { id, name, source, line, column, sourceOrigin }: Frame,
): Promise<DebugProtocol.StackFrame> {
  if (source === "") return { id, name, line: 0, column: 0, presentationHint: "subtle" };
  return {
    id,
    name,
    source: await sources.forEditor(sessionId, source),
    line: editor.line(line),
    column: editor.column(column),
    ...(sourceOrigin === "unmapped-fallback" && { presentationHint: "subtle" }),
  };
}

export async function scopes(
  debuggee: Debuggee,
  { frameId }: Arguments<"scopes">,
  { signal }: Request,
): Body<DebugProtocol.ScopesResponse> {
  const { scopes } = await debuggee.call("debug_scopes", { frameId }, { signal });
  debuggee.shown.addScopes(frameId, scopes);
  return {
    scopes: scopes.map(({ name, variablesReference, expensive = false }, index) => ({
      name,
      variablesReference,
      expensive,
      ...(index === 0 && { presentationHint: "locals" }),
    })),
  };
}

export async function variables(
  debuggee: Debuggee,
  { variablesReference, filter, start = 0, count }: Arguments<"variables">,
  { signal }: Request,
): Body<DebugProtocol.VariablesResponse> {
  // The broker has one list: an array's elements, then its named members.
  const elements = debuggee.shown.arrayLengths.get(variablesReference) ?? 0;
  const first = filter === "named" ? elements + start : start;
  let end = Math.min(first + (count || Infinity), filter === "indexed" ? elements : Infinity);

  const found: Variable[] = [];
  while (first + found.length < end && found.length < limits.editorVariables) {
    const from = first + found.length;
    const count = Math.min(end - from, limits.variablesPage);
    const args = { variablesReference, start: from, count };
    const { variables, total } = await debuggee.call("debug_variables", args, { signal });
    found.push(...variables);
    end = variables.length === 0 ? from : Math.min(end, total);
  }

  for (const member of found) {
    const access = debuggee.shown.accessTo(variablesReference, member.name);
    debuggee.shown.addValue(member.variablesReference, member.value, access);
  }
  const shown = found.map(({ name, value, ...rest }) => ({
    name,
    value,
    ...shape(debuggee, rest),
  }));
  const leftOut = end - first - found.length;
  const more = { name: "…", value: `${leftOut} more`, variablesReference: 0 };
  return { variables: leftOut > 0 ? [...shown, more] : shown };
}

type Shape = Pick<DebugProtocol.Variable, "type" | "variablesReference" | "indexedVariables">;

/** Notes an array's length on the way, to tell its elements from its members later. */
function shape(
  { shown: { arrayLengths } }: Debuggee,
  { type, variablesReference = 0, indexedVariables }: Omit<Variable, "name" | "value">,
): Shape {
  if (indexedVariables !== undefined) arrayLengths.set(variablesReference, indexedVariables);
  return { type, variablesReference, indexedVariables };
}

export async function setVariable(
  debuggee: Debuggee,
  args: Arguments<"setVariable">,
  { signal }: Request,
): Body<DebugProtocol.SetVariableResponse> {
  const set = await debuggee.call("debug_set_variable", args, { signal });
  return { value: set.result, ...shape(debuggee, set) };
}

export async function evaluate(
  debuggee: Debuggee,
  { expression, frameId, context: asked }: Arguments<"evaluate">,
  { signal, takeTurn }: Request,
): Body<DebugProtocol.EvaluateResponse> {
  const context = asked === "hover" ? "hover" : (asked ?? "repl") === "repl" ? "repl" : "watch";
  if (context === "repl" && isConsoleCommand(expression)) {
    await takeTurn();
    return {
      result: await runConsoleCommand(debuggee, expression, frameId),
      variablesReference: 0,
    };
  }
  const args = { expression, frameId, context } as const;
  const evaluated = await debuggee.call("debug_evaluate", args, { signal });
  debuggee.shown.addValue(evaluated.variablesReference, evaluated.result, { expression, frameId });
  return { result: evaluated.result, ...shape(debuggee, evaluated) };
}

export async function exceptionInfo(debuggee: Debuggee): Body<DebugProtocol.ExceptionInfoResponse> {
  const { exception } = await debuggee.call("debug_current_state", {});
  if (!exception) {
    throw new BrokerError("NOT_FOUND", "The script has not stopped at an exception.", {
      remedy: "Ask after a stopped event whose reason is exception.",
    });
  }
  const { name, message, stack, uncaught } = exception;
  return {
    exceptionId: name,
    description: message,
    breakMode: uncaught ? "unhandled" : "always",
    details: { typeName: name, message, stackTrace: stack },
  };
}

export async function source(
  debuggee: Debuggee,
  args: Arguments<"source">,
  { signal }: Request,
): Body<DebugProtocol.SourceResponse> {
  const sourceReference = args.source?.sourceReference || args.sourceReference;
  const source = debuggee.context.sources.remote({ ...args.source, sourceReference }, "remotePath");
  const read = await debuggee.call("debug_source", { source }, { signal });
  const cut = read.omittedChars ? `\n… and ${read.omittedChars} more characters\n` : "";
  return { content: read.text + cut };
}

export async function loadedSources(debuggee: Debuggee): Body<DebugProtocol.LoadedSourcesResponse> {
  const session = await debuggee.call("session_describe", {});
  const sources: DebugProtocol.Source[] = [];
  // One at a time: each may be read from the log, and there may be thousands.
  for (const path of new Set([session.script, ...session.sources])) {
    sources.push(await debuggee.context.sources.forEditor(debuggee.sessionId, path));
  }
  return { sources };
}
