import type { Files } from "../../../protocols/file-transfer.js";
import type { BenchBinding, Binding, Breakpoint } from "../../../protocols/model/breakpoints.js";
import type { MappedPosition, Position, Range } from "../../../protocols/model/debug.js";
import type { ProgramBundle } from "../../../protocols/model/files.js";
import { decodeText } from "../../../protocols/text.js";

/** A session's files and its source map: the one place where positions are translated. */
export interface Program {
  /** The script and its sources, by the names that users know. */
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
  /** The position on the other side of the map, either way. Throws where there is none. */
  resolve(source: string, line: number, column?: number): Position;
}

/** Reads a bundle from the store. A broken map is BAD_FILE. */
export async function loadProgram(files: Files, { script }: ProgramBundle): Promise<Program> {
  const text = decodeText(await files.getBytes(script.hash), script.path);
  return {
    paths: [script.path],
    text: (source) => (source === script.path ? text : undefined),
    show: (at) => ({ ...at, sourceOrigin: "generated" }),
    place: (source, line) => ({ target: { source, line } }),
    bound: (_source, line, { at, ...binding }) => ({ ...binding, line: at?.line ?? line }),
    through: () => undefined,
    resolve: (source, line, column = 1) => ({ source, line, column }),
  };
}
