import { tcp } from "./tcp.js";
import type { Connector, TransportKind } from "./transport.js";
import { vxi11 } from "./vxi11.js";

/** An address is served by the first kind that takes it. */
export const transports: TransportKind[] = [tcp, vxi11];

export const connectorFor = (address: string): Connector | undefined =>
  transports.map((kind) => kind.connectorFor(address)).find(Boolean);
