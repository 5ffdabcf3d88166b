// Reaching a home's store, whether its stack is running or not.
import { BrokerError } from "../../../protocols/errors.js";
import { silentLogger } from "../../../protocols/runtime/logger.js";
import { Bus } from "../../../protocols/transport/bus.js";
import { inHome, privateFolder, scopebusHome } from "../home.js";
import { provideNatsServer } from "../nats/obtain.js";
import { NatsServer } from "../nats/server.js";
import { takeControl } from "../control.js";
import { readToken, readTrust } from "../keys.js";

/** Does `work` on the CORE account of a server that is running. */
export async function onServer<T>(
  server: { url: string; ca?: string | undefined },
  work: (core: Bus) => Promise<T>,
): Promise<T> {
  const core = await Bus.connect({ ...server, jwt: readToken("audit") });
  return work(core).finally(() => core.close());
}

/** Keeps any stack from starting in this home meanwhile. */
export async function withHomeLocked<T>(work: () => Promise<T>): Promise<T> {
  const control = await takeControl(() => undefined);
  if (control) return work().finally(() => control.close());
  throw new BrokerError("SETUP_FAILED", `A stack is running in ${scopebusHome()}.`, {
    remedy: "Stop it with `scopebus down`, or set SCOPEBUS_HOME to an empty folder.",
  });
}

/** Runs nats-server alone on this home's store, for as long as `work` takes. */
export async function onOwnServer<T>(
  work: (core: Bus) => Promise<T>,
  { isFilling = false } = {},
): Promise<T> {
  const server = await NatsServer.start({
    program: await provideNatsServer(),
    logger: silentLogger,
    host: "127.0.0.1",
    port: -1,
    isFilling,
    trust: readTrust(),
    folder: privateFolder(inHome("store")),
  });
  return onServer({ url: `nats://127.0.0.1:${server.port}` }, work).finally(() => server.close());
}
