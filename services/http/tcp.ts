import * as net from "node:net";
import * as tls from "node:tls";
import type { Exposure } from "./exposure.js";
import { listen, type Listener } from "./ports.js";

/** Gives `accept` each connection, after its TLS handshake if there is one. */
export async function startTcp(
  exposure: Exposure,
  ports: readonly number[],
  accept: (socket: net.Socket) => void,
): Promise<Listener> {
  const server = exposure.tls
    ? tls.createServer({ ...exposure.tls, handshakeTimeout: 10_000, noDelay: true }, accept)
    : net.createServer({ noDelay: true }, accept);
  server.maxConnections = 512;
  const sockets = new Set<net.Socket>();
  server.on("connection", (socket: net.Socket) => {
    sockets.add(socket.setKeepAlive(true, 30_000).on("close", () => sockets.delete(socket)));
  });
  return {
    port: await listen(server, exposure.host, ports),
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
      return Promise.resolve();
    },
  };
}
