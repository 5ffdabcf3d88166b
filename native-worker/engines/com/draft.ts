// Drafts a profile by guessing from names. Each guess is shown beside the member's declaration.
import type { Description, MemberInfo } from "../../addon/apartment.js";
import { isByReference, typeNameOf } from "../../addon/variants.js";
import { callValues, eventValues, type CallName, type EventName } from "./profile.js";

const callNames: Record<CallName, RegExp> = {
  launch: /^(launch|execute|run|debug)(file|script)?$/i,
  continue: /^(continue|resume|go)/i,
  stepOver: /over|^next/i,
  stepInto: /into|stepin$/i,
  stepOut: /step_?out|return/i,
  pause: /^(pause|break|suspend)$/i,
  stop: /^(stop|terminate|abort|kill)/i,
  addBreakpoint: /(add|set|insert).*break/i,
  removeBreakpoint: /(remove|delete|clear).*breakpoint$/i,
  clearBreakpoints: /(remove|delete|clear).*breakpoints$/i,
  setExceptionMode: /exception/i,
  stack: /stack|frames/i,
  scopes: /scopes/i,
  locals: /locals/i,
  children: /children|expand|members/i,
  evaluate: /eval/i,
  setVariable: /set.*(variable|value)|assign/i,
  openFile: /(open|load).*(file|data)/i,
};

const eventNames: Record<EventName, RegExp> = {
  stopped: /stopped|pause|halt|break(point)?(hit)?$/i,
  output: /output|print|report|trace/i,
  breakpointBound: /bound|resolved|verified/i,
  ended: /finish|ended|exit|terminat|complete/i,
};

/** Other words for a value; its own name is tried first. */
const synonyms: Record<string, RegExp> = {
  program: /file|path|script/i,
  source: /file|path|script/i,
  dataFile: /data|file|path/i,
  expression: /expr|code|text/i,
  frame: /frame|level/i,
  line: /line/i,
  text: /text|message/i,
  exitCode: /code/i,
};

export function signatureOf({ name, kind, vt, parameters }: MemberInfo): string {
  const declared = parameters.map((p) => {
    const type = `${isByReference(p.vt) ? "ref " : ""}${typeNameOf(p.vt) ?? "unknown"}`;
    return `${p.name || "value"}${p.optional ? "?" : ""}: ${type}`;
  });
  const takes = kind === "method" || declared.length > 0 ? `(${declared.join(", ")})` : "";
  const gives = typeNameOf(vt);
  return `${kind === "method" ? "" : `${kind} `}${name}${takes}${gives ? `: ${gives}` : ""}`;
}

/** JSON with comments, which `loadProfile` takes as it is. */
export function draftProfile({
  clsid,
  incoming,
  sources,
}: Description & { clsid: string }): string {
  const calls = guesses(callNames, incoming?.members, (name, { parameters }) =>
    parameters.map((parameter) => callArgument(parameter, callValues[name])),
  );
  const events = guesses(eventNames, sources[0]?.members, (name, { parameters }) =>
    parameters.map((parameter) => valueNamed(parameter.name, eventValues[name]) ?? null),
  );
  return `// A draft: every entry is a guess from a name, and each null is an argument to fill in or leave.
// Add "lineBase", "formats" and "values" (docs/com.md), then run \`scopebus com check\` on this file.
{
  "version": 1,
  "name": ${JSON.stringify(incoming?.name ?? "draft")},
  "classes": { "debugger": "${clsid}" },
  "calls": {
${calls}
  },
  "events": {
${events}
  }
}
`;
}

function guesses<K extends string>(
  patterns: Record<K, RegExp>,
  members: MemberInfo[] = [],
  argumentsOf: (name: K, member: MemberInfo) => unknown[],
): string {
  const lines = (Object.keys(patterns) as K[]).flatMap((name) => {
    const member = members.find((m) => m.kind !== "put" && patterns[name].test(m.name));
    if (!member) return [`// "${name}": no member's name suggests it`];
    const entry = { member: member.name, arguments: argumentsOf(name, member) };
    return [`// ${signatureOf(member)}`, `"${name}": ${JSON.stringify(entry)},`];
  });
  return lines.map((line) => `    ${line}`).join("\n");
}

function callArgument(
  parameter: MemberInfo["parameters"][number],
  values: readonly string[],
): unknown {
  if (isByReference(parameter.vt)) {
    const out = /total|count/i.test(parameter.name) ? "total" : "result";
    return { out, type: typeNameOf(parameter.vt) ?? "variant" };
  }
  const value = valueNamed(parameter.name, values);
  return value ? `$${value}` : null;
}

const valueNamed = (parameter: string, values: readonly string[]): string | undefined =>
  values.find((value) => value.toLowerCase() === parameter.toLowerCase()) ??
  values.find((value) => synonyms[value]?.test(parameter));
