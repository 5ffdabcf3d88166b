import { open } from "node:fs/promises";
import { constants, gunzipSync } from "node:zlib";
import { BrokerError, messageOf } from "../../protocols/errors.js";
import type { Args, Result } from "../../protocols/operations/index.js";
import { RECORDING_FORMAT } from "../../protocols/recording/format.js";
import type { Workspace } from "./workspace.js";

/** The broker makes the recording and stores it; this fetches it to the caller's disk. */
export async function exportTo(
  { files, disk }: Workspace,
  { file, ...args }: Args<"session_export">,
  send: (args: Args<"session_export">) => Promise<object>,
): Promise<Result<"session_export">> {
  if (file === undefined) return (await send(args)) as Result<"session_export">;
  const path = await disk.allowed(file, "write");
  const bad = (why: string): BrokerError =>
    new BrokerError("BAD_FILE", `Cannot write ${disk.absolute(file)}: ${why}.`, {
      remedy: "Give a new name in a folder that exists.",
    });
  if ((await disk.hasFile(file)) && !(await mayReplace(path))) {
    throw bad("it exists, and is not a recording");
  }
  const exported = (await send(args)) as Result<"session_export">;
  await files.getFile(exported.handle, path).catch((error: unknown) => {
    throw error instanceof BrokerError ? error : bad(messageOf(error));
  });
  return { ...exported, file: disk.absolute(file) };
}

/** Swapped arguments must not cost anyone a script. */
async function mayReplace(path: string): Promise<boolean> {
  const handle = await open(path);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(1024));
    const start = gunzipSync(buffer.subarray(0, bytesRead), {
      finishFlush: constants.Z_SYNC_FLUSH,
    });
    return bytesRead === 0 || start.subarray(0, 100).includes(RECORDING_FORMAT);
  } catch {
    return false;
  } finally {
    await handle.close();
  }
}
