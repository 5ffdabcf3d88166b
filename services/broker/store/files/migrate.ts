// A store of format 1 knew its files by hash alone. Whose they are is read from the log, once.
import type { BenchEvent } from "../../../../protocols/events/bench.js";
import { unseal } from "../../../../protocols/events/chain.js";
import type { Logged } from "../../../../protocols/events/envelope.js";
import type { SessionEvent } from "../../../../protocols/events/session.js";
import { encode } from "../../../../protocols/runtime/json.js";
import { filesOfBundle, type FileRef } from "../../../../protocols/model/files.js";
import { baseName } from "../../../../protocols/text/paths.js";
import { log as subjects } from "../../../../protocols/wire/subjects.js";
import type { Stream } from "../../../../protocols/transport/stream.js";
import { UNKNOWN_HOLDER } from "./holdings.js";
import type { FileStore } from "./store.js";

const DONE = "index.holdings-migrated";
const BENCH_PREFIX = subjects.bench("");

/** For each hash, each holder's name for the file, where the log has one. */
type Names = Map<string, Map<string, string | undefined>>;

/** A start that is cut short does it all again. */
export async function giveFilesHolders(
  store: FileStore,
  log: Stream,
  index: Stream,
): Promise<void> {
  if (await index.last(DONE)) return;
  const { hashes } = await store.contents.list();
  const names = hashes.size > 0 ? await namesInLog(log) : undefined;
  for (const hash of hashes) {
    const manifest = await store.contents.manifest(hash);
    if (manifest?.name === undefined) continue;
    for (const [holder, name] of names?.get(hash) ?? [[UNKNOWN_HOLDER, undefined]]) {
      const file = { hash, name: name ?? manifest.name, size: manifest.size };
      await store.holdings.save({ ...file, holder, atMs: Date.now(), charged: false });
    }
  }
  await index.append(DONE, encode(true), { after: 0, vital: true });
}

async function namesInLog(log: Stream): Promise<Names> {
  const names: Names = new Map();
  for await (const { bytes } of log.read(subjects.all)) {
    if (!Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes("sha256:")) continue;
    const { holders, files } = filesIn(unseal<SessionEvent | BenchEvent>(bytes));
    for (const { hash, path } of files) {
      const known = names.get(hash) ?? new Map<string, string | undefined>();
      for (const holder of holders) known.set(holder, path ? baseName(path) : known.get(holder));
      names.set(hash, known);
    }
  }
  return names;
}

/** By the event's type: a handle that a script printed, or a refusal quoted, gives nobody the file. */
function filesIn(event: Logged<SessionEvent | BenchEvent>): {
  holders: string[];
  files: (Pick<FileRef, "hash"> & Partial<FileRef>)[];
} {
  const { type, data, actor, subject } = event;
  const bench = subject.slice(BENCH_PREFIX.length);
  if (type === "session.created") {
    const { bundle, dataFile } = data.launch;
    return {
      holders: [actor, data.bench],
      files: [...filesOfBundle(bundle), dataFile ?? []].flat(),
    };
  }
  if (type === "replay.opened") return { holders: [actor], files: [{ hash: data.of }] };
  if (type === "command.accepted" && "files" in data) {
    return { holders: [actor, bench], files: Object.values(data.files) };
  }
  if (type === "command.done" && subject.startsWith(BENCH_PREFIX)) {
    const { dataFile, file } = (data.result ?? {}) as Record<string, unknown>;
    const stored = [dataFile, file].filter((hash) => typeof hash === "string");
    return { holders: [bench], files: stored.map((hash) => ({ hash })) };
  }
  return { holders: [], files: [] };
}
