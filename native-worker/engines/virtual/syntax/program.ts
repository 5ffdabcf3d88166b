import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { getLineInfo, parse, type Node } from "acorn";
import { ancestor, simple } from "acorn-walk";
import { BrokerError, messageOf } from "../../../../protocols/errors.js";
import { checkSize, limits } from "../../../../protocols/limits.js";
import type { Range } from "../../../../protocols/model/debug.js";
import { extensionOf } from "../../../../protocols/paths.js";
import { decodeText } from "../../../../protocols/text.js";
import type { Dialect, Program } from "../messages.js";
import { Fault } from "./fault.js";
import { parseJScript, type Parsed } from "./jscript.js";

const dialects: Record<string, Dialect> = {
  ".ajs": "jscript",
  ".apn": "jscript",
  ".aps": "jscript",
  ".js": "modern",
};

const remedies: Record<Dialect, string> = {
  jscript:
    "Mend that line. An analyzer is JScript, which is ES3: compile down to that, " +
    "or name the file .js to run modern JavaScript on the virtual engine.",
  modern: "Mend that line. The file is run as a script, so it cannot import or export.",
};

/** Reads a script and checks its syntax. */
export async function readProgram(path: string): Promise<Program> {
  const name = basename(path);
  const dialect = dialects[extensionOf(path)];
  if (!dialect) {
    throw new BrokerError("BAD_FILE", `The virtual engine cannot run ${name}.`, {
      remedy: "Launch an .ajs, .apn, .aps or .js file, or name another engine.",
    });
  }
  const bytes = await readFile(path).catch((cause: unknown) => {
    throw new BrokerError("BAD_FILE", `${name} cannot be read: ${messageOf(cause)}`, {
      remedy: "Check the path, then launch again.",
      cause,
    });
  });
  checkSize(name, bytes.length, limits.scriptBytes, "Split the script, or minify it.");
  const text = decodeText(bytes, name);
  try {
    const { code, prelude, tree } = dialect === "jscript" ? parseJScript(text) : parseModern(text);
    const guarded = guardedRanges(tree, code);
    return { path, dialect, code, prelude, guarded, debuggers: debuggerPlaces(tree, code) };
  } catch (thrown) {
    const fault = Fault.from(thrown);
    const { line, column } = getLineInfo(text, fault.offset);
    throw new BrokerError("SCRIPT_ERROR", `${name}:${line}:${column + 1}: ${fault.message}`, {
      remedy: remedies[dialect],
    });
  }
}

const parseModern = (code: string): Parsed => ({
  code,
  prelude: "",
  tree: parse(code, { ecmaVersion: "latest" }),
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
