export interface Received {
  bytes: Buffer;
  /** The instrument marked these bytes as the last of its reply. A raw socket has no such mark. */
  endsMessage: boolean;
}

/** One connection that carries messages to an instrument and back, and knows nothing of SCPI. */
export interface Transport {
  /** The instrument has not yet accepted the connection. */
  readonly isConnecting: boolean;
  /** Queues one whole message. A failure to deliver it shows in the next `read`. */
  write(message: Buffer): void;
  /** The next bytes that arrive, or undefined if the instrument has closed the connection. */
  read(): Promise<Received | undefined>;
  /** Drops the connection at once. A `read` that is waiting fails with `reason`. */
  abort(reason: Error): void;
  /** Messages that have been written are still delivered. */
  close(): void;
}

/** Opens a connection to an instrument that may stay silent for `timeoutMs`. */
export type Connector = (timeoutMs: number) => Transport;

export interface TransportKind {
  name: string;
  /** How its addresses are written, for whoever has given a wrong one. */
  addressForm: string;
  /** What opens a connection to `address`; undefined if the address is not of this kind. */
  connectorFor(address: string): Connector | undefined;
}

/** A name, or an IPv6 address in brackets, as part of a pattern. */
export const HOST = String.raw`(?:\[(?<v6>[\da-f:.]+)\]|(?<name>[\w.-]+))`;

/** Reads an address by the first pattern that matches. Patterns have `HOST`, and the groups `port` and `device`. */
export function addressIn(
  address: string,
  patterns: string[],
  usualPort = 0,
): { host: string; port: number; device?: string } | undefined {
  const {
    v6,
    name,
    port: digits,
    device,
  } = patterns.map((pattern) => new RegExp(`^${pattern}$`, "i").exec(address)).find(Boolean)
    ?.groups ?? {};
  const [host, port] = [v6 ?? name, Number(digits ?? usualPort)];
  return host && port > 0 && port < 65_536 ? { host, port, ...(device && { device }) } : undefined;
}
