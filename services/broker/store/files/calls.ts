// The files of calls: those that come attached, and those that a bench stores for its caller.
import { mapInBatches } from "../../../../protocols/runtime/async.js";
import { fileHandle } from "../../../../protocols/ids.js";
import type { Principal } from "../../../../protocols/model/access.js";
import {
  filesOfBundle,
  type Attachments,
  type FileRef,
} from "../../../../protocols/model/files.js";
import { baseName } from "../../../../protocols/text/paths.js";
import type { Call, Caller } from "../../calls/call.js";
import type { FileStore } from "./store.js";

const FILES_AT_ONCE = 32;

export const asPrincipal = ({ user, role, benches }: Caller): Principal => ({
  kind: "user",
  name: user,
  role,
  ...(benches && { benches }),
});

async function forEachFile(
  { files, program }: Attachments,
  work: (file: FileRef) => Promise<void>,
): Promise<void> {
  const all = [...filesOfBundle(program), ...Object.values(files)];
  await mapInBatches(all, FILES_AT_ONCE, work);
}

/** A client writes what it likes into `attached`. BAD_FILE for a file that is not the caller's to read. */
export function checkAttached(
  store: FileStore,
  caller: Caller,
  attached: Attachments,
): Promise<void> {
  return forEachFile(attached, ({ hash }) => store.use(asPrincipal(caller), hash));
}

/** Lets the bench of a call read the call's files. */
export function sendAttached(
  store: FileStore,
  { caller, attached }: Call,
  bench: string,
): Promise<void> {
  return forEachFile(attached, ({ path, hash }) =>
    store.send(asPrincipal(caller), bench, hash, baseName(path)),
  );
}

/** Runs an operation on a bench. The file that it stores, if any, comes out of the caller's share. */
export async function runWithFiles(
  store: FileStore,
  call: Call,
  bench: string,
  run: () => Promise<unknown>,
): Promise<unknown> {
  const { caller, operation } = call;
  await sendAttached(store, call, bench);
  if (operation.stores === undefined) return run();
  await store.shares.check(asPrincipal(caller));
  const result = await run();
  const handle = fileHandle.safeParse(
    (result as Record<string, unknown> | undefined)?.[operation.stores],
  );
  if (handle.success) await store.handOver(bench, caller.user, handle.data);
  return result;
}
