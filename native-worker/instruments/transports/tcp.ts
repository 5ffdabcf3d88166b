import { connect } from "node:net";
import { addressIn, HOST, type Transport, type TransportKind } from "./transport.js";

const spellings = [
  String.raw`${HOST}:(?<port>\d+)`,
  String.raw`TCPIP\d*::${HOST}::(?<port>\d+)::SOCKET`,
];

export const tcp: TransportKind = {
  name: "tcp",
  addressForm: "host:port, such as scope.lab:5025, or TCPIP::host::port::SOCKET",
  connectorFor(address) {
    const found = addressIn(address, spellings);
    return found && (() => openSocket(found.host, found.port));
  },
};

function openSocket(host: string, port: number): Transport {
  // A failure shows in the next read.
  const socket = connect({ host, port, noDelay: true }).on("error", () => undefined);
  const incoming = socket[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
  return {
    get isConnecting() {
      return socket.connecting;
    },
    write: (message) => socket.write(message),
    read: () => incoming.next().then(({ value }) => value && { bytes: value, endsMessage: false }),
    abort: (reason) => socket.destroy(reason),
    close: () => (socket.connecting ? socket.destroy() : socket.destroySoon()),
  };
}
