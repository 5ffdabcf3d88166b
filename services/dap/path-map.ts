// The editor and the session may be on different operating systems, and this gateway on a third.
import { fileURLToPath, pathToFileURL } from "node:url";
import { BrokerError } from "../../protocols/errors.js";
import { isWindowsPath, pathKey, withSlashes } from "../../protocols/text/paths.js";

export interface PathMapping {
  /** A folder as the editor knows it. */
  localRoot: string;
  /** The same folder as the session knows it. */
  remoteRoot: string;
}

/** The path that a file: URI means. Anything else is a path already, percent signs and all. */
export function fromUri(text: string): string {
  if (!/^file:\//i.test(text)) return text;
  try {
    const url = new URL(text);
    const windows = url.hostname !== "" || /^\/[A-Za-z](:|%3A)/i.test(url.pathname);
    return fileURLToPath(url, { windows });
  } catch (cause) {
    throw new BrokerError("INVALID_ARGUMENT", `${text} is not a file's URI.`, {
      remedy: "Percent-encode it as UTF-8, or give a plain path.",
      cause,
    });
  }
}

/** What is not an absolute path, such as Python's `<string>`, has no URI and stays as it is. */
export function toUri(path: string): string {
  if (!isWindowsPath(path)) {
    return path.startsWith("/") ? pathToFileURL(path, { windows: false }).href : path;
  }
  const [root = "", ...rest] = segments(path);
  const start = root.startsWith("//") ? `file:${root}` : `file:///${root}`;
  return [start, ...rest.map(encodeURIComponent)].join("/");
}

/** The first segment is the root: "" for POSIX, a drive, or //server. */
function segments(path: string): string[] {
  const plain = withSlashes(path)
    .replace(/^\/\/\?\/UNC\//i, "//")
    .replace(/^\/\/\?\//, "");
  const root = /^(\/\/)?[^/]*/.exec(plain)?.[0] ?? "";
  const rest: string[] = [];
  for (const part of plain.slice(root.length).split("/")) {
    if (part === "..") rest.pop();
    else if (part !== "" && part !== ".") rest.push(part);
  }
  return [root, ...rest];
}

function joined(parts: string[]): string {
  const path = parts.length === 1 ? `${parts[0]}/` : parts.join("/");
  return isWindowsPath(path) ? path.replaceAll("/", "\\") : path;
}

/** Moves `path` once, from the deepest root that holds it, so roots may lie inside each other. */
function move(path: string, roots: [from: string[], to: string[]][]): string | undefined {
  const parts = segments(path);
  const [match] = roots
    .filter(([from]) => pathKey(parts.slice(0, from.length).join("/")) === pathKey(from.join("/")))
    .sort(([a], [b]) => b.length - a.length);
  return match && joined([...match[1], ...parts.slice(match[0].length)]);
}

/** Both directions give undefined for a path that no mapping covers. */
export class PathMap {
  readonly #roots: [local: string[], remote: string[]][];

  constructor(mappings: readonly PathMapping[]) {
    this.#roots = mappings.map(({ localRoot, remoteRoot }) => [
      segments(fromUri(localRoot)),
      segments(fromUri(remoteRoot)),
    ]);
  }

  toRemote(local: string): string | undefined {
    return move(local, this.#roots);
  }

  toLocal(remote: string): string | undefined {
    return move(
      remote,
      this.#roots.map(([local, remoteRoot]) => [remoteRoot, local]),
    );
  }
}
