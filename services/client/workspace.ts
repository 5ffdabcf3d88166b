import type { Files } from "../../protocols/wire/file-transfer.js";
import { isFileHandle } from "../../protocols/ids.js";
import { limits } from "../../protocols/limits.js";
import type { FileRef } from "../../protocols/model/files.js";
import { baseName } from "../../protocols/text/paths.js";
import type { Disk } from "./disk.js";

/** The two places where a caller's files can be. */
export interface Workspace {
  files: Files;
  disk: Disk;
}

export async function storeFile({ files, disk }: Workspace, path: string): Promise<FileRef> {
  if (isFileHandle(path)) return { path: (await files.info(path)).name, hash: path };
  const readable = await disk.readable(path, limits.dataFileBytes);
  const { hash } = await files.putFile(baseName(path), readable);
  return { path: disk.absolute(path), hash };
}
