import { parse, type Node } from "acorn";
import { ancestor, simple } from "acorn-walk";
import type { Range } from "../../../../protocols/model/debug.js";
import type { Dialect, Program } from "../messages.js";
import { checkDepth } from "./depth.js";
import { SyntaxFault, TooDeep } from "./fault.js";
import { parseJScript, type Parsed } from "./jscript.js";

export interface Source {
  text: string;
  dialect: Dialect;
}

/** Plain data, so that it can come from another thread. */
export type Analysis =
  Omit<Program, "path" | "dialect"> | { fault: string; offset: number; isTooDeep: boolean };

/** Checks a script's syntax, and finds what the debugger needs to know of it. */
export function analyse({ text, dialect }: Source): Analysis {
  try {
    const { code, prelude, tree } = dialect === "jscript" ? parseJScript(text) : parseModern(text);
    checkDepth(tree);
    const guarded = guardedRanges(tree, code);
    return { code, prelude, guarded, debuggers: debuggerPlaces(tree, code) };
  } catch (thrown) {
    const fault = SyntaxFault.from(thrown);
    return { fault: fault.message, offset: fault.offset, isTooDeep: fault instanceof TooDeep };
  }
}

const parseModern = (code: string): Parsed => ({
  code,
  prelude: "",
  tree: parse(code, { ecmaVersion: "latest", preserveParens: true }),
});

function debuggerPlaces(tree: Node, code: string): Range["start"][] {
  const offsets: number[] = [];
  simple(tree, { DebuggerStatement: ({ start }) => void offsets.push(start) });
  return offsets.sort((a, b) => a - b).map(placeFinder(code));
}

/** Each `try` block that has a `catch`, less the functions that are only defined there. */
function guardedRanges(tree: Node, code: string): Range[] {
  const spans: { start: number; end: number; guards: boolean }[] = [];
  ancestor(tree, {
    TryStatement: ({ block: { start, end }, handler }) => {
      if (handler) spans.push({ start, end, guards: true });
    },
    Function: ({ body: { start, end } }, _state, above) => {
      if (above.some(({ type }) => type === "TryStatement")) {
        spans.push({ start, end, guards: false });
      }
    },
  });

  const edges = spans
    .flatMap(({ start, end, guards }) => [{ at: start, guards }, { at: end }])
    .sort((a, b) => a.at - b.at);
  const placeOf = placeFinder(code);
  const open: boolean[] = [];
  return edges.flatMap((edge, index) => {
    if ("guards" in edge) open.push(edge.guards === true);
    else open.pop();
    const next = edges[index + 1];
    return open.at(-1) && next ? [{ start: placeOf(edge.at), end: placeOf(next.at) }] : [];
  });
}

/** Turns offsets, which must not go down, into [line, column]. */
function placeFinder(code: string): (offset: number) => [number, number] {
  const breaks = code.matchAll(/[\n\u2028\u2029]/g);
  let next = breaks.next();
  let [line, lineStart] = [1, 0];
  return (offset) => {
    for (; !next.done && next.value.index < offset; next = breaks.next()) {
      [line, lineStart] = [line + 1, next.value.index + 1];
    }
    return [line, offset - lineStart + 1];
  };
}
