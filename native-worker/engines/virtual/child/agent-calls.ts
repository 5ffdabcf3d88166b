import type { Debugger, Runtime } from "node:inspector";
import { BrokerError } from "../../../../protocols/errors.js";
import { AGENT, METHOD_DOT } from "../messages.js";
import type { ScriptInspector } from "../script/inspector.js";
import type { V8Inspector } from "./inspector.js";

/** The agent's methods that take a request as JSON, then values of the script's. */
export type AgentMethod = Exclude<keyof ScriptInspector, "call" | "assign" | "refresh">;
export type RequestOf<M extends AgentMethod> = Parameters<ScriptInspector[M]>[0];

const functionDeclaration = `function () { return ${AGENT}.call(arguments); }`;

/** One of the inspector's results as an argument to give back to it. */
export const asArgument = ({
  objectId,
  unserializableValue,
  value,
}: Runtime.RemoteObject): Runtime.CallArgument =>
  objectId ? { objectId } : { unserializableValue, value: value as unknown };

/** An object of the script's context. V8 gives a class's static initializer no scopes, only `this`. */
const contextOf = (frame: Debugger.CallFrame): Runtime.RemoteObject | undefined =>
  frame.functionName === "<static_initializer>" ? frame.this : frame.scopeChain.at(-1)?.object;

/** The parameters of Runtime.callFunctionOn. `frame` only picks the script's context. */
function agentCall<M extends AgentMethod>(
  frame: Debugger.CallFrame,
  method: M,
  request: RequestOf<M>,
  values: Runtime.RemoteObject[],
): object {
  return {
    objectId: contextOf(frame)?.objectId,
    functionDeclaration,
    arguments: [{ value: JSON.stringify([method, request]) }, ...values.map(asArgument)],
  };
}

export async function askAgent<M extends AgentMethod>(
  inspector: V8Inspector,
  ...call: Parameters<typeof agentCall<M>>
): Promise<ReturnType<ScriptInspector[M]>> {
  // V8 finds a frame's scopes by parsing its function again, which takes stack too.
  if (!contextOf(call[0])) throw stackIsFull();
  const { result, exceptionDetails } = await inspector.call<Runtime.CallFunctionOnReturnType>(
    "Runtime.callFunctionOn",
    agentCall(...call),
  );
  if (exceptionDetails) {
    // On a full stack V8 cannot describe its own error either.
    const isFull = /^(RangeError|$)/.test(result.description ?? "");
    throw isFull ? stackIsFull() : new Error(result.description);
  }
  return JSON.parse(result.value as string) as ReturnType<ScriptInspector[M]>;
}

const stackIsFull = (): BrokerError =>
  new BrokerError("TOO_LARGE", "The script's stack is too full for its variables to be read.", {
    remedy: "Stop at a shallower call, and look for a recursion that never ends.",
  });

/** What the agent needs to read a frame's variables: the kinds of its scopes, and their objects. */
export const chainOf = ({ scopeChain }: Debugger.CallFrame): { type: string; name?: string }[] =>
  scopeChain.map(({ type, name }) => ({ type, name }));

export const valuesOf = (frame: Debugger.CallFrame): Runtime.RemoteObject[] => [
  frame.this,
  ...frame.scopeChain.map(({ object }) => object),
];

export function nameOf({ functionName, scopeChain }: Debugger.CallFrame): string {
  const inFunction = scopeChain.some(({ type }) => type === "local");
  const name = functionName.slice(0, 200).replaceAll(METHOD_DOT, ".");
  return name || (inFunction ? "(anonymous)" : "(global)");
}
