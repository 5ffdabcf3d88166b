// Runs nats-server as our child: started again if it dies, and never left behind.
import { spawn, type ChildProcess } from "node:child_process";
import { statfs } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { deferred } from "../../../protocols/runtime/async.js";
import { BrokerError } from "../../../protocols/errors.js";
import { MiB } from "../../../protocols/limits.js";
import type { Logger } from "../../../protocols/runtime/logger.js";
import { checkWritableTree, inHome, writePrivate } from "../home.js";
import { PortBusy } from "../../http/ports.js";
import { serverConfig, type ServerSettings } from "./config.js";
import type { NatsProgram } from "./locate.js";

/** A large store is checked before the server listens. */
const START_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 10_000;
const RESTART_TRIES = 5;
/** After one of these in its log, the server takes no more writes until it is restarted. */
const STORE_GAVE_UP = /critical write error|will be DISABLED/i;
const ROOM_TO_RESTART_BYTES = 4 * MiB;

/**
 * The shell becomes nats-server, having forked a watcher that reads a pipe from us. However we
 * die, the pipe closes, and the watcher kills the server. On Windows, Node's job object does that.
 */
const TETHER = '{ read -r _ <&3 || kill -9 $$; } >/dev/null 2>&1 & exec "$0" "$@" 3<&-';

function spawnTethered(path: string, args: string[]): ChildProcess {
  if (process.platform === "win32") {
    return spawn(path, args, { stdio: ["ignore", "ignore", "pipe"], windowsHide: true });
  }
  // The server has a process group of its own, so that Ctrl-C reaches only us, and it stops after its clients.
  const child = spawn("/bin/sh", ["-c", TETHER, path, ...args], {
    stdio: ["ignore", "ignore", "pipe", "pipe"],
    detached: true,
  });
  const tether = (child.stdio[3] as Writable).on("error", () => undefined);
  return child.once("exit", () => tether.end("gone\n"));
}

export interface NatsServerOptions extends ServerSettings {
  program: NatsProgram;
  logger: Logger;
}

export class NatsServer {
  readonly #options: NatsServerOptions;
  readonly #failed = deferred<BrokerError>();
  #port: number;
  #running: { child: ChildProcess; exited: Promise<unknown> } | undefined;
  #closing = false;

  private constructor(options: NatsServerOptions) {
    this.#options = options;
    this.#port = options.port;
  }

  /** Throws PortBusy. */
  static async start(options: NatsServerOptions): Promise<NatsServer> {
    // The server would pass over a part of the store that it may not open, and serve the rest.
    checkWritableTree(options.folder);
    const server = new NatsServer(options);
    await server.#launch();
    return server;
  }

  get port(): number {
    return this.#port;
  }

  /** Resolves if the server has died and cannot be started again. */
  get failed(): Promise<BrokerError> {
    return this.#failed.promise;
  }

  async close(): Promise<void> {
    this.#closing = true;
    await this.#stop();
  }

  async #stop(): Promise<void> {
    if (!this.#running) return;
    const { child, exited } = this.#running;
    const timer = setTimeout(() => child.kill("SIGKILL"), STOP_TIMEOUT_MS);
    child.kill("SIGINT");
    await exited;
    clearTimeout(timer);
  }

  async #launch(): Promise<void> {
    const { program, logger } = this.#options;
    const config = serverConfig({ ...this.#options, port: this.#port });
    const child = spawnTethered(program.path, [
      "-c",
      writePrivate(inHome("stack-nats.conf"), config),
    ]);
    const exited = new Promise((resolve) => child.once("close", resolve).once("error", resolve));
    this.#running = { child, exited };

    const timer = setTimeout(() => child.kill("SIGKILL"), START_TIMEOUT_MS);
    const gaveUp = deferred();
    const outcome = await followLog(child.stderr as Readable, logger, gaveUp.resolve);
    clearTimeout(timer);
    if ("lastLine" in outcome) {
      await exited;
      throw startFailure(outcome.lastLine, this.#port);
    }
    this.#port = outcome.port;
    void exited.then(() => this.#restart());
    void gaveUp.promise.then(() => this.#stopOnceThereIsRoom(child));
  }

  /** While the disk is full the server still serves reads. Once stopped, it is started again. */
  async #stopOnceThereIsRoom(child: ChildProcess): Promise<void> {
    const { folder, logger } = this.#options;
    logger.error({ folder }, "nats-server could not write; it is restarted once the disk has room");
    const hasRoom = (): Promise<boolean> =>
      statfs(folder).then(
        ({ blocks, bavail, bsize }) => blocks === 0 || bavail * bsize >= ROOM_TO_RESTART_BYTES,
        () => false,
      );
    do await delay(1_000, undefined, { ref: false });
    while (!(await hasRoom()));
    if (this.#running?.child === child) await this.#stop();
  }

  async #restart(triesLeft = RESTART_TRIES): Promise<void> {
    await delay(200);
    if (this.#closing) return;
    this.#options.logger.warn({ triesLeft }, "nats-server has stopped; starting it again");
    try {
      await this.#launch();
      this.#options.logger.info({}, "nats-server is back");
    } catch (error) {
      if (triesLeft > 1) await this.#restart(triesLeft - 1);
      else this.#failed.resolve(BrokerError.from(error));
    }
  }
}

/** Passes the server's log on to ours. Resolves when it is ready, or has ended before that. */
function followLog(
  output: Readable,
  logger: Logger,
  onStoreGaveUp: () => void,
): Promise<{ port: number } | { lastLine: string }> {
  return new Promise((resolve) => {
    let [port, lastLine] = [0, ""];
    const lines = createInterface({ input: output });
    lines.on("line", (line) => {
      const [, level, text = line] = /\[(INF|WRN|ERR|FTL)\] (.*)/.exec(line) ?? [];
      // The server warns of each account that has no JetStream, which is as we mean it.
      const routine = level === "INF" || text.includes("JetStream not enabled for account");
      logger[routine ? "debug" : "info"]({ part: "nats-server" }, text);
      if (!routine && text !== "") lastLine = text;
      if (level === "ERR" && STORE_GAVE_UP.test(text)) onStoreGaveUp();
      port = Number(/^Listening for client connections on .*:(\d+)$/.exec(text)?.[1] ?? port);
      if (text === "Server is ready") resolve({ port });
    });
    lines.on("close", () => resolve({ lastLine }));
  });
}

function startFailure(lastLine: string, port: number): BrokerError {
  if (/address already in use|Only one usage of each socket/.test(lastLine))
    return new PortBusy(port);
  return new BrokerError("SETUP_FAILED", `nats-server did not start. ${lastLine}`, {
    remedy: "Run `scopebus doctor`. With --log-level debug, its whole log is shown.",
  });
}
