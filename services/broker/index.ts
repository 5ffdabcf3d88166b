import { join } from "node:path";
import { hasCode } from "../../protocols/errors.js";
import { retryUntil } from "../../protocols/runtime/async.js";
import type { EventBody } from "../../protocols/events/envelope.js";
import { randomId } from "../../protocols/ids.js";
import { timeouts } from "../../protocols/limits.js";
import type { Logger } from "../../protocols/runtime/logger.js";
import * as subjects from "../../protocols/wire/subjects.js";
import type { Bus } from "../../protocols/transport/bus.js";
import { CallTargetResolver } from "./calls/authorize.js";
import { watchAuditLag } from "./audit/handlers.js";
import { Benches } from "./benches/benches.js";
import { Dispatcher } from "./benches/dispatcher.js";
import { Clients } from "./calls/clients.js";
import type { BrokerContext } from "./context.js";
import { DataService } from "./data/handlers.js";
import { openFileStore, type FileOptions } from "./store/files/index.js";
import { listenForCalls } from "./calls/listener.js";
import { handleCalls } from "./handlers.js";
import type { Accounts } from "./identity/accounts.js";
import { Access, connectAccounts, labKeyOf, type BrokerCredentials } from "./identity/index.js";
import { InFlight } from "./calls/in-flight.js";
import { Catalog } from "./library/catalog.js";
import { Journal } from "./store/journal.js";
import { openStreams } from "./store/open-streams.js";
import { Peers } from "./calls/peers.js";
import { refusalLog } from "./calls/refusals.js";
import { Recordings } from "./replay/recordings.js";
import { Replays } from "./replay/replays.js";
import { startRetention } from "./store/retention/index.js";
import { Router } from "./calls/router.js";
import { ServerDisk } from "./calls/server-disk.js";
import { freshOutput } from "./sessions/output.js";
import { startTimers } from "./benches/timers.js";
import { Watchers } from "./calls/watchers.js";

export * from "./identity/index.js";
export { trimIndexToLog } from "./store/trim-index.js";

export interface BrokerOptions extends FileOptions {
  url: string;
  ca?: string | undefined;
  credentials: BrokerCredentials;
  /** For working copies. Nothing in it is needed after a restart. */
  folder: string;
  unattendedMs?: number | undefined;
}

export interface Broker {
  access: Access;
  close: () => Promise<void>;
}

const STORE_PATIENCE_MS = 120_000;

export function startBroker(options: BrokerOptions): Promise<Broker> {
  // A cluster takes connections before it has chosen its leaders.
  const retryIf = (error: unknown): boolean => {
    if (!hasCode(error, "STORE_UNAVAILABLE")) return false;
    options.logger.warn({ why: error.message, remedy: error.remedy }, "Waiting for the store");
    return true;
  };
  const patience = { deadlineMs: STORE_PATIENCE_MS, pauseMs: 500, retryIf };
  return retryUntil(patience, () => startOnce(options));
}

async function startOnce(options: BrokerOptions): Promise<Broker> {
  const { core, edge, sys } = await connectAccounts(options);
  const disconnect = async (): Promise<void> => {
    await Promise.all([core, edge, sys].map((bus) => bus.close()));
  };
  try {
    const { access, close } = await assemble({ core, edge, sys }, options);
    return { access, close: () => close().finally(disconnect) };
  } catch (error) {
    await disconnect();
    throw error;
  }
}

async function assemble({ core, edge, sys }: Accounts, options: BrokerOptions): Promise<Broker> {
  const { credentials, unattendedMs = timeouts.unattendedMs } = options;
  const logger = quietOnceClosed(options.logger, core);
  const [log, index, files] = await openStreams(core, options);
  const [access, system] = await Promise.all([
    Access.open({ log, core, sys, credentials, logger }),
    Journal.open<null, EventBody>(log, subjects.log.system, {
      initial: null,
      evolve: () => null,
      lastOnly: true,
    }),
  ]);

  const id = randomId(10);
  logger.info({ broker: id }, "starting");
  const store = await openFileStore({ log, index, files }, access, options);
  const context: BrokerContext = {
    ...{ id, core, log, index, system, access, store, logger, unattendedMs },
    catalog: new Catalog(log),
    dispatcher: new Dispatcher(edge, id),
    watchers: new Watchers(edge),
    freshOutput: freshOutput(),
  };
  const peers = new Peers(core, id);
  const benches = new Benches(context, peers);
  const clients = new Clients(context);
  const inFlight = new InFlight(core, edge);
  const logRefusal = refusalLog(context, benches);
  const disk = new ServerDisk(context);
  const data = new DataService(store, join(options.folder, "data"));
  const replays = new Replays(context, benches, clients, new Recordings(context, options.folder));
  const targets = new CallTargetResolver(access, clients, benches);
  const handle = handleCalls(context, {
    ...{ benches, clients, data, disk, peers, replays, targets },
    labKey: () => labKeyOf(credentials),
    run: (call, args) => router.run(call, args),
  });
  const calls = { benches, inFlight, logRefusal };
  const router: Router = new Router({ ...calls, peers, handle });
  access.onRevoked((name) => inFlight.cutOff(name));

  await core.flush();
  const stopListening = listenForCalls({ ...calls, edge, access, store, targets, router });
  const stopTimers = [
    startTimers(context, benches),
    replays.startSweeping(),
    startRetention(context, benches, options.retention),
    watchAuditLag(context),
  ];
  await edge.flush();

  const close = async (): Promise<void> => {
    stopListening();
    for (const stopTimer of stopTimers) stopTimer();
    await inFlight.drain();
    await data.close();
    access.close();
  };
  return { access, close };
}

/** Upkeep that our own stop cuts short is no fault: the next broker does it again. */
const quietOnceClosed = (logger: Logger, core: Bus): Logger => ({
  debug: (...entry) => logger.debug(...entry),
  info: (...entry) => logger.info(...entry),
  warn: (...entry) => logger[core.isClosed ? "debug" : "warn"](...entry),
  error: (...entry) => logger.error(...entry),
});
