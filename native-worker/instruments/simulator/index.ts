// An oscilloscope on a TCP port, for trying scopebus, and testing it, where there is none.
import { once } from "node:events";
import { createServer, type AddressInfo, type Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { BrokerError, messageOf } from "../../../protocols/errors.js";
import { vendors, type DialectName } from "../vendors/index.js";
import { Interpreter } from "./interpreter.js";
import type { GivenSignal } from "./signals/given.js";
import { probesFor } from "./signals/index.js";

const HOST = "127.0.0.1";
const MAX_LINE_CHARS = 4096;
const MAX_CONNECTIONS = 32;

export interface SimulatorOptions {
  dialect: DialectName;
  /** By default the maker's own port; 0 takes a free one. */
  port?: number | undefined;
  model?: string | undefined;
  signals?: GivenSignal[] | undefined;
}

export interface Simulator {
  address: string;
  identity: string;
  close(): Promise<void>;
}

export async function startSimulator({
  dialect,
  port,
  model: wanted,
  signals,
}: SimulatorOptions): Promise<Simulator> {
  const { simulator } = await vendors[dialect].loadSimulator();
  const model = simulator.models.find((known) => known === (wanted ?? known));
  if (model === undefined) {
    throw new BrokerError("INVALID_ARGUMENT", `The ${dialect} simulator has no model ${wanted}.`, {
      remedy: `It has: ${simulator.models.join(", ")}.`,
    });
  }
  const interpreter = new Interpreter(simulator, model, await probesFor(signals));
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
    pipeline(answers(socket, interpreter), socket).catch(() => socket.destroy());
  });
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port ?? vendors[dialect].port, HOST), "listening").catch(
    (thrown: unknown) => {
      throw new BrokerError("SETUP_FAILED", `The simulator cannot listen: ${messageOf(thrown)}.`, {
        remedy: "Give another --port, or 0 for any free one.",
      });
    },
  );
  return {
    address: `${HOST}:${(server.address() as AddressInfo).port}`,
    identity: interpreter.identity,
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
    },
  };
}

async function* answers(socket: Socket, interpreter: Interpreter): AsyncGenerator<Buffer | string> {
  let rest = "";
  for await (const chunk of socket.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    const lines = (rest + chunk.toString("latin1")).split("\n");
    rest = lines.pop() ?? "";
    // A web page can make a browser post lines to any local port.
    if (rest.length > MAX_LINE_CHARS || / HTTP\/1/.test(lines[0] ?? ""))
      throw new Error("This is not SCPI.");
    for (const line of lines) {
      const replies = interpreter.run(line);
      const texts = replies.filter((reply) => typeof reply === "string");
      if (texts.length > 0) yield `${texts.join(";")}\n`;
      for (const parts of replies.filter((reply) => typeof reply !== "string")) {
        // Loopback seldom pushes back, and the sessions that share this process must not wait.
        for await (const part of parts) yield await nextTurn(part);
      }
    }
  }
}
