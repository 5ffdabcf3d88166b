import type { Files } from "../../protocols/wire/file-transfer.js";
import type { Logger } from "../../protocols/runtime/logger.js";
import type { Bus } from "../../protocols/transport/bus.js";
import type { Stream } from "../../protocols/transport/stream.js";
import type { Dispatcher } from "./benches/dispatcher.js";
import type { FileStore } from "./store/files/store.js";
import type { Access } from "./identity/index.js";
import type { FreshOutput } from "./sessions/output.js";
import type { Watchers } from "./calls/watchers.js";

/** What every part of the broker works with. */
export interface BrokerContext {
  /** New with each start, so that a restarted broker fences its former self like any other. */
  id: string;
  core: Bus;
  log: Stream;
  index: Stream;
  access: Access;
  store: FileStore;
  /** Reads any file, so it is only for those that a checked call or a session's log names. */
  files: Files;
  dispatcher: Dispatcher;
  watchers: Watchers;
  freshOutput: FreshOutput;
  logger: Logger;
  unattendedMs: number;
}
