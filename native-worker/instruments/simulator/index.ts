// An oscilloscope on a TCP port, for trying scopebus, and testing it, where there is none.
import { once } from "node:events";
import { createServer, type AddressInfo, type Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { BrokerError, messageOf } from "../../../protocols/errors.js";
import { describeIssues } from "../../../protocols/runtime/json.js";
import { vendors, type DialectName } from "../vendors/index.js";
import { PORTMAPPER } from "../transports/vxi11-numbers.js";
import { Interpreter } from "./interpreter.js";
import { givenSignal, type GivenSignal } from "./signals/given.js";
import { probesFor } from "./signals/index.js";
import { serveSocket } from "./socket.js";
import { serveVxi11 } from "./vxi11.js";

const HOST = "127.0.0.1";
const MAX_CONNECTIONS = 32;

const servers = {
  tcp: { serve: serveSocket, scheme: "", port: undefined },
  vxi11: { serve: serveVxi11, scheme: "vxi11://", port: PORTMAPPER.port },
};

export interface SimulatorOptions {
  dialect: DialectName;
  transport?: keyof typeof servers | undefined;
  /** By default the maker's own port, or the portmapper's; 0 takes a free one. */
  port?: number | undefined;
  model?: string | undefined;
  signals?: GivenSignal[] | undefined;
}

export interface Simulator {
  address: string;
  identity: string;
  close(): Promise<void>;
}

/** Reads the values of the flag --signal. */
export const signalsIn = (texts: string[] = []): GivenSignal[] =>
  texts.map((text) => {
    const { data, error } = givenSignal.safeParse(text);
    if (data) return data;
    throw new BrokerError("INVALID_ARGUMENT", `--signal ${text}: ${describeIssues(error)}.`, {
      remedy: "docs/instruments.md lists each kind of signal with its options.",
    });
  });

export async function startSimulator({
  dialect,
  transport = "tcp",
  port,
  model: wanted,
  signals,
}: SimulatorOptions): Promise<Simulator> {
  const { simulator } = await vendors[dialect].loadSimulator();
  const models = Object.keys(simulator.models);
  const model = models.find((known) => known === (wanted ?? known));
  if (model === undefined) {
    throw new BrokerError("INVALID_ARGUMENT", `The ${dialect} simulator has no model ${wanted}.`, {
      remedy: `It has: ${models.join(", ")}.`,
    });
  }
  const interpreter = new Interpreter(simulator, model, await probesFor(signals));
  if (transport === "tcp" && interpreter.traits.hasNoSocket) {
    throw new BrokerError("INVALID_ARGUMENT", `The ${model} has no socket server.`, {
      remedy: "Give --transport vxi11.",
    });
  }
  const { serve, scheme, port: usualPort = vendors[dialect].port } = servers[transport];
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
    pipeline(serve(socket, interpreter.connect()), socket).catch(() => socket.destroy());
  });
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port ?? usualPort, HOST), "listening").catch((thrown: unknown) => {
    throw new BrokerError("SETUP_FAILED", `The simulator cannot listen: ${messageOf(thrown)}.`, {
      remedy: "Give another --port, or 0 for any free one.",
    });
  });
  return {
    address: `${scheme}${HOST}:${(server.address() as AddressInfo).port}`,
    identity: interpreter.identity,
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
    },
  };
}
