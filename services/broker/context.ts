import type { EventBody } from "../../protocols/events/envelope.js";
import type { Logger } from "../../protocols/runtime/logger.js";
import type { Bus } from "../../protocols/transport/bus.js";
import type { Stream } from "../../protocols/transport/stream.js";
import type { Catalog } from "./library/catalog.js";
import type { Dispatcher } from "./benches/dispatcher.js";
import type { Journal } from "./store/journal.js";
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
  /** The log of what belongs to no session or bench. */
  system: Journal<null, EventBody>;
  access: Access;
  store: FileStore;
  catalog: Catalog;
  dispatcher: Dispatcher;
  watchers: Watchers;
  freshOutput: FreshOutput;
  logger: Logger;
  unattendedMs: number;
}
