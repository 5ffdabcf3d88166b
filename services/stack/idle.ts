import { z } from "zod";
import { decodeAs, encode } from "../../protocols/runtime/json.js";
import { Bus } from "../../protocols/transport/bus.js";
import type { BrokerCredentials } from "../broker/index.js";

/** The broker's and the local bench's. */
const OWN_CONNECTIONS = 2;

const connections = z.object({ data: z.object({ total: z.int() }) });

/**
 * Calls `onIdle` once nobody has been connected for `idleMs`. It asks nats-server, which sees
 * every client, by whichever gateway it came.
 */
export async function watchForIdleness(
  { url, ca, credentials }: { url: string; ca?: string; credentials: BrokerCredentials },
  idleMs: number,
  onIdle: () => void,
): Promise<{ close(): Promise<void> }> {
  const { tokens, edgeAccount } = credentials;
  const sys = await Bus.connect({ url, ca, jwt: tokens.sys });
  const isUnused = async (): Promise<boolean> => {
    const reply = await sys.request(`$SYS.REQ.ACCOUNT.${edgeAccount}.CONNZ`, encode({}), 5_000);
    return decodeAs(connections, reply).data.total <= OWN_CONNECTIONS;
  };
  const timer = setTimeout(() => {
    isUnused().then(
      (unused) => (unused ? onIdle() : timer.refresh()),
      () => timer.refresh(),
    );
  }, idleMs);
  sys.subscribe(`$SYS.ACCOUNT.${edgeAccount}.DISCONNECT`, () => timer.refresh());
  return {
    close() {
      clearTimeout(timer);
      return sys.close();
    },
  };
}
