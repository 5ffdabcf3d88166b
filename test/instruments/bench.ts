import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { Process } from "../rigs/cli.js";
import { relays, type Mischief } from "./relays.js";

/** A real `scopebus simulate-scope`. */
export async function simulate(
  dialect: string,
  model?: string,
  transport = "tcp",
  flags: string[] = [],
) {
  const process = Process.cli([
    "simulate-scope",
    "--dialect",
    dialect,
    "--transport",
    transport,
    "--port",
    "0",
    ...(model ? ["--model", model] : []),
    ...flags,
  ]);
  const [, address, port] = await process.waitFor(/Listening on (\S*127\.0\.0\.1:(\d+))\n/);
  return { process, address, port: Number(port) };
}

/** Stands between a worker and a simulator, and can answer a command in the simulator's place. */
export class Tap {
  readonly commands: string[] = [];
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer({ noDelay: true }, (client) => this.#serve(client));
  readonly #port: number;
  readonly #transport: (typeof relays)[string];
  #trap: { pattern: RegExp; skip: number; mischief: Mischief } | undefined;

  constructor(port: number, transport = "tcp") {
    this.#transport = relays[transport];
    this.#port = port;
  }

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `${this.#transport.scheme}127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Once, for the next command that matches after `skip` others. */
  intercept(pattern: RegExp, mischief: Mischief, skip = 0) {
    this.#trap = { pattern, skip, mischief };
  }

  disarm() {
    this.#trap = undefined;
  }

  close() {
    for (const socket of this.#sockets) socket.destroy();
    this.#server.close();
  }

  #serve(client: Socket) {
    const instrument = connect({ port: this.#port, host: "127.0.0.1", noDelay: true });
    for (const [one, other] of [
      [client, instrument],
      [instrument, client],
    ]) {
      this.#sockets.add(one);
      one.on("error", () => undefined).on("close", () => other.destroySoon());
    }
    this.#transport.relay(client, instrument, (command) => {
      this.commands.push(command);
      const trap = this.#trap;
      if (!trap?.pattern.test(command) || trap.skip-- > 0) return undefined;
      this.#trap = undefined;
      return trap.mischief;
    });
  }
}

export const block = (data: Uint8Array, announced = data.length) =>
  Buffer.concat([Buffer.from(`#9${String(announced).padStart(9, "0")}`), data]);

/** An instrument that gives fixed answers, and ignores all else. */
export async function scripted(answers: Record<string, string | Buffer>) {
  const server = createServer((socket) => {
    const lines = createInterface(socket).on("error", () => undefined);
    lines.on(
      "line",
      (line) =>
        line in answers &&
        socket.write(Buffer.concat([Buffer.from(answers[line]), Buffer.from("\n")])),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close(),
  };
}
