import { connect } from "node:net";
import type { Transport, TransportKind } from "./transport.js";

const ADDRESS = /^(?:\[([\da-fA-F:.]+)\]|([\w.-]+)):(\d{1,5})$/;

export const tcp: TransportKind = {
  name: "tcp",
  addressForm: "host:port, such as scope.lab:5025",
  connectorFor(address) {
    const [, v6, name = "", digits] = ADDRESS.exec(address) ?? [];
    const port = Number(digits);
    return port > 0 && port < 65_536 ? () => openSocket(v6 ?? name, port) : undefined;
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
