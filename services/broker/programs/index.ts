import type { Files } from "../../../protocols/wire/file-transfer.js";
import { checkSize, limits } from "../../../protocols/limits.js";
import type { BenchBinding, Binding, Breakpoint } from "../../../protocols/model/breakpoints.js";
import type { MappedPosition, Position, Range } from "../../../protocols/model/debug.js";
import type { FileRef, ProgramBundle } from "../../../protocols/model/files.js";
import { decodeText } from "../../../protocols/text/decode.js";
import { MappedProgram } from "./mapped-program.js";
import { Mappings } from "./mappings.js";

/** A session's files and its source map: the one place where positions are translated. */
export interface Program {
  /** The script, then its sources, by the names that users know. */
  readonly paths: readonly string[];
  /** Undefined for a file that is not one of `paths`, or has no text. */
  text(source: string): string | undefined;
  /** A position that the engine gave, as users are to see it. */
  show(at: Position): MappedPosition;
  /** Where the bench is to put a breakpoint on a line of one of `paths`, or why it cannot. */
  place(source: string, line: number): Pick<Breakpoint, "target" | "message">;
  /** The engine's word on a breakpoint, in terms of the source and line that it was set on. */
  bound(source: string, line: number, binding: BenchBinding): Binding;
  /** The generated code that a step from this shown position is to pass through, if any. */
  through(from: MappedPosition): Range[] | undefined;
  /** All generated code that came from no source. */
  gaps(): Range[];
  /** The position on the other side of the map, either way. Throws where there is none. */
  resolve(source: string, line: number, column?: number): Position;
}

/** Reads a bundle from the store. A broken map is BAD_FILE. */
export async function loadProgram(files: Files, bundle: ProgramBundle): Promise<Program> {
  const { path, script, map, sources } = bundle;
  const mappings = map && (await loadMappings(files, map));
  return new MappedProgram({
    script: script.path,
    showsSources: mappings !== undefined && path !== script.path,
    texts: await loadTexts(files, [script, ...sources]),
    mappings,
  });
}

async function loadMappings(files: Files, { path, hash }: FileRef): Promise<Mappings> {
  const { size } = await files.info(hash);
  checkSize(path, size, limits.sourceMapBytes, "Leave libraries out of the map.");
  return Mappings.decode(decodeText(await files.getBytes(hash), path), path);
}

/** An adapter's program may be a binary of any size, which then has no text. */
async function loadTexts(files: Files, refs: FileRef[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  let roomBytes = limits.scriptBytes + limits.sourceMapBytes;
  for (const { path, hash } of refs) {
    const { size } = await files.info(hash);
    if (size > Math.min(limits.scriptBytes, roomBytes)) continue;
    roomBytes -= size;
    const text = textOf(await files.getBytes(hash), path);
    if (text !== undefined) texts.set(path, text);
  }
  return texts;
}

function textOf(bytes: Uint8Array, path: string): string | undefined {
  try {
    return decodeText(bytes, path);
  } catch {
    return undefined;
  }
}
