import { tcp } from "./tcp.js";
import type { Transport, TransportKind } from "./transport.js";

/** An address is served by the first kind that takes it. */
export const transports: TransportKind[] = [tcp];

export const connectorFor = (address: string): (() => Transport) | undefined =>
  transports.map((kind) => kind.connectorFor(address)).find(Boolean);
