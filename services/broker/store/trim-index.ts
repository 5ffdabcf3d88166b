import { decode } from "../../../protocols/runtime/json.js";
import { streams } from "../../../protocols/wire/streams.js";
import type { Bus } from "../../../protocols/transport/bus.js";
import { Stream } from "../../../protocols/transport/stream.js";
import { archiveSubject, type Archived } from "../sessions/archive.js";

/**
 * For a restored store. A running stack is backed up one stream after another, so its index may
 * know of more than its log holds. Benches' checkpoints are made again from the log.
 */
export async function trimIndexToLog(core: Bus): Promise<void> {
  const log = await Stream.attach(core, streams.log.name);
  const index = await Stream.attach(core, streams.index.name);
  const { lastPosition } = await log.usage();
  const ahead: string[] = [];
  for await (const { subject, bytes } of index.read(archiveSubject("*"))) {
    if ((decode(bytes) as Archived).firstPosition > lastPosition) ahead.push(subject);
  }
  for (const subject of [...ahead, "index.bench.*"]) await index.purge(subject);
}
