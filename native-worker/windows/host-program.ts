import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute } from "node:path";
import { SerialQueue } from "../../protocols/runtime/async.js";
import { BrokerError, messageOf } from "../../protocols/errors.js";
import { win32 } from "../addon/native.js";
import { registrationsOf } from "./registry.js";

export interface HostIdentity {
  /** Paths, or bare file names, in order of preference. */
  programs: string[];
  /** The programs that are registered for these count too. */
  classes: string[];
  arguments: string[];
}

const STARTUP_MS = 60_000;
/** The registry is read again this often, so that a program installed meanwhile is found. */
const REGISTRY_MS = 10_000;
const EXIT_MS = 3_000;

/** The bench's oscilloscope program, whoever started it. It is known by its file's name. */
export class HostProgram {
  readonly #identity: HostIdentity;
  readonly #changes = new SerialQueue();
  #ours?: ChildProcess;
  #known?: { files: Promise<string[]>; untilMs: number };

  constructor(identity: HostIdentity) {
    this.#identity = identity;
  }

  /** Where it is installed, if that is known. */
  async path(): Promise<string | undefined> {
    return (await this.#files()).find((file) => isAbsolute(file));
  }

  /** Ours first. */
  async pids(alsoKnownAs?: string): Promise<number[]> {
    const files = [...(await this.#files()), ...(alsoKnownAs ? [alsoKnownAs] : [])];
    const names = new Set(files.map((file) => basename(file).toLowerCase()));
    const found = await Promise.all([...names].map((name) => win32("findProcesses", { name })));
    return [...new Set([this.#ours?.pid ?? [], ...found].flat())];
  }

  startedByUs(pid: number): boolean {
    return this.#ours?.pid === pid;
  }

  /** Gives the running program, started from `path` or its usual place if there was none. */
  ensure(path?: string): Promise<{ pid: number; started: boolean }> {
    return this.#changes.run(async () => {
      const [running] = await this.pids(path);
      const pid = running ?? (await this.#start(path ?? (await this.path())));
      await waitUntilReady(pid, running === undefined ? STARTUP_MS : undefined);
      return { pid, started: running === undefined };
    });
  }

  /** Ends the program if we started it. It is asked first, so that it can save its settings. */
  close(): Promise<void> {
    return this.#changes.run(async () => {
      const ours = this.#ours;
      if (ours?.pid === undefined) return;
      const exited = once(ours, "exit");
      const insist = setTimeout(() => ours.kill(), EXIT_MS);
      await win32("askToExit", { pid: ours.pid });
      await exited;
      clearTimeout(insist);
    });
  }

  #files(): Promise<string[]> {
    const nowMs = performance.now();
    if (this.#known && nowMs < this.#known.untilMs) return this.#known.files;
    return (this.#known = { files: this.#lookUp(), untilMs: nowMs + REGISTRY_MS }).files;
  }

  async #lookUp(): Promise<string[]> {
    const { programs, classes } = this.#identity;
    const registered = await Promise.all(classes.map((c) => registrationsOf(c, "LocalServer32")));
    // The registry often has the short form of a path, and the list of processes never does.
    const long = registered.flat().map(({ file }) => realpath(file).catch(() => file));
    return [...programs, ...(await Promise.all(long))];
  }

  async #start(path: string | undefined): Promise<number> {
    const remedy =
      "Give its full path on the bench, as oscilloscopePath or as com.program in the bench's configuration.";
    if (path === undefined || !isAbsolute(path)) {
      const why = path ? `${path} is not a full path` : "it is not known where it is installed";
      throw new BrokerError("SETUP_FAILED", `The host program is not running, and ${why}.`, {
        remedy,
      });
    }
    try {
      const child = spawn(path, this.#identity.arguments, { cwd: dirname(path), stdio: "ignore" });
      await once(child, "spawn");
      this.#ours = child.once("exit", () => (this.#ours = undefined));
      return child.pid as number;
    } catch (cause) {
      const message = `The host program ${path} did not start: ${messageOf(cause)}.`;
      throw new BrokerError("BAD_FILE", message, { remedy, cause });
    }
  }
}

/**
 * Asked for a class before the program has offered it, COM would start a second copy. A program
 * that has gone meanwhile is for the next call to find out. Gives false if the time ran out.
 */
export const waitUntilReady = (pid: number, timeoutMs = 2_000): Promise<boolean> =>
  win32("waitUntilIdle", { pid, timeoutMs }).catch(() => false);

/** Calls `gone` once the process has ended. Gives a function that stops watching. */
export function watchProcess(pid: number, gone: () => void): () => void {
  const timer = setInterval(() => {
    try {
      process.kill(pid, 0);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ESRCH") return;
      clearInterval(timer);
      gone();
    }
  }, 200);
  return () => clearInterval(timer);
}
