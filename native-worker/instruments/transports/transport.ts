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

export interface TransportKind {
  name: string;
  /** How its addresses are written, for whoever has given a wrong one. */
  addressForm: string;
  /** What opens a connection to `address`; undefined if the address is not of this kind. */
  connectorFor(address: string): (() => Transport) | undefined;
}
