import { readFile } from "node:fs/promises";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { BrokerError } from "../../protocols/errors.js";
import { isFileHandle } from "../../protocols/ids.js";
import { limits } from "../../protocols/limits.js";
import { baseName, pathKey } from "../../protocols/text/paths.js";
import { decodeText } from "../../protocols/text/decode.js";
import type { Client } from "../client/index.js";
import type { Editor } from "./editor.js";
import { fromUri, PathMap, type PathMapping } from "./path-map.js";
import type { SourceArgument } from "./requests.js";

/** Where the editor is: it started this process, it came over loopback, or it is elsewhere. */
export type Place = "stdio" | "loopback" | "network";

const MOST_NAMES = 10_000;

export interface SourcesOptions {
  client: Client;
  editor: Editor;
  place: Place;
  pathMappings: readonly PathMapping[];
  recordedSources?: boolean | undefined;
}

/** Names each file as the editor or the session knows it, and says which must come from the log. */
export class EditorSources {
  readonly #options: SourcesOptions;
  readonly #map: PathMap;
  /** The editor's own spelling of each file that it has named, by the session's key. */
  readonly #named = new Map<string, string>();
  /** A source's reference is its place here, from 1. */
  readonly #referenced: string[] = [];
  /** Settled once for each session and file, so that a file does not change tabs between stops. */
  readonly #held = new Map<string, Promise<boolean>>();

  constructor(options: SourcesOptions) {
    this.#options = options;
    this.#map = new PathMap(options.pathMappings);
  }

  /** The session's name for a path or URI of the editor's. */
  remotePath(editorPath: string): string {
    if (isFileHandle(editorPath)) return editorPath;
    const local = fromUri(editorPath);
    return this.#map.toRemote(local) ?? local;
  }

  /** Like `remotePath`, and also notes that the editor has the file. */
  named(editorPath: string): string {
    const [local, remote] = [fromUri(editorPath), this.remotePath(editorPath)];
    // A program may be given by the session's name for it, which is not how the editor knows it.
    const isSessionsName = local === remote && this.#map.toLocal(remote) !== undefined;
    if (!isSessionsName && this.#named.size < MOST_NAMES) this.#named.set(pathKey(remote), local);
    return remote;
  }

  /** The session's name for a source of ours that has come back, or for a file of the editor's. */
  remote({ path, sourceReference }: SourceArgument, as: "named" | "remotePath"): string {
    const referenced = this.#referenced[(sourceReference ?? 0) - 1];
    if (referenced !== undefined) return referenced;
    if (path) return this[as](path);
    throw new BrokerError("NOT_FOUND", "That source is not one of this session's.", {
      remedy: "Give its path, or a sourceReference from stackTrace or loadedSources.",
    });
  }

  async forEditor(sessionId: string, remote: string): Promise<DebugProtocol.Source> {
    const key = pathKey(remote);
    const known = this.#named.get(key) ?? this.#map.toLocal(remote);
    const source = { name: baseName(remote), path: this.#options.editor.path(known ?? remote) };

    const held = this.#held.get(sessionId + key) ?? this.#editorHas(sessionId, remote, known);
    this.#held.set(sessionId + key, held);
    if (await held) return source;
    if (!this.#referenced.includes(remote)) this.#referenced.push(remote);
    const sourceReference = this.#referenced.indexOf(remote) + 1;
    return { ...source, sourceReference, origin: "the session's log" };
  }

  /** An editor opens the path unless it is given a reference, and cannot say that it failed. */
  async #editorHas(sessionId: string, remote: string, known?: string): Promise<boolean> {
    const { place, recordedSources } = this.#options;
    if (recordedSources) return false;
    if (place === "stdio") return this.#isOnDisk(sessionId, remote, known ?? remote);
    if (known !== undefined) return true;
    return place === "loopback" && this.#isOnDisk(sessionId, remote, remote);
  }

  /** A file that was edited since the launch does not count: its lines would be the wrong ones. */
  async #isOnDisk(sessionId: string, source: string, local: string): Promise<boolean> {
    const { client } = this.#options;
    // `hasFile` is asked first, so that the log has no refusal of a path that the editor never named.
    if (!(await client.disk.hasFile(local))) return false;
    const text = await client.disk
      .readable(local, limits.scriptBytes)
      .then(async (path) => decodeText(await readFile(path), local))
      .catch(() => undefined);
    if (text === undefined) return false;
    const recorded = await client
      .call("debug_source", { sessionId, source })
      .catch(() => undefined);
    if (!recorded) return true;
    return recorded.omittedChars ? text.startsWith(recorded.text) : text === recorded.text;
  }
}
