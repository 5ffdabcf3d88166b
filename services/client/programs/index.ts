import { limits } from "../../../protocols/limits.js";
import type { ProgramBundle } from "../../../protocols/model/files.js";
import { baseName } from "../../../protocols/paths.js";
import type { Workspace } from "../with-files.js";

export interface ProgramRequest {
  program: string;
  generated?: string | undefined;
  sourceMap?: string | undefined;
  /** It may be in any language, or a binary. */
  forAdapter: boolean;
}

/** Stores a program with its map and sources. */
export async function bundleProgram(
  { files, disk }: Workspace,
  { program }: ProgramRequest,
): Promise<ProgramBundle> {
  const readable = await disk.readable(program, limits.scriptBytes);
  const { hash } = await files.putFile(baseName(program), readable);
  const path = disk.absolute(program);
  return { path, script: { path, hash }, sources: [], warnings: [] };
}
