// A Windows machine for tests: its own registry, processes and desktop, over a cached C:\windows.
import { execFile, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  closeSync,
  copyFileSync,
  mkdirSync,
  openSync,
  readFileSync,
  symlinkSync,
  watch,
} from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Condition, within } from "../../protocols/runtime/async.js";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { program } from "./needs.js";
import { TempFolder } from "./temp.js";

const run = promisify(execFile);
const cache = join(packageRoot, ".cache/wine");

export const wineNeeds = [
  program("wine", "apt-get install wine wine64"),
  program("Xvfb", "apt-get install xvfb"),
];

/** For the hook that calls `Wine.start`: the first start in a checkout fills the cache. */
export const wineStartMs = 300_000;

export const windowsNode = join(cache, "node.exe");

/** How a Windows program names a file of this machine. */
export const windowsPath = (path: string) => `Z:${path.replaceAll("/", "\\")}`;

export const linuxPath = (path: string) => path.replace(/^Z:/i, "").replaceAll("\\", "/");

export interface WineOptions {
  env?: Record<string, string>;
  cwd?: string;
}

export interface WineProcess {
  child: ChildProcess;
  exited: Promise<number | null>;
  /** All that it has written so far. */
  stdout(): string;
  stderr(): string;
  /** Fails, with the output, if the process ends first. */
  waitFor(pattern: RegExp): Promise<void>;
}

export class Wine {
  readonly folder = new TempFolder();
  readonly #env: NodeJS.ProcessEnv = {
    PATH: process.env.PATH,
    HOME: this.folder.path,
    LANG: "C.UTF-8",
    WINEPREFIX: this.folder.at("prefix"),
    WINEDEBUG: process.env.WINEDEBUG ?? "-all",
    // Without winedbg, a program that crashes exits in place of showing a dialog.
    WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
  };
  #display?: ChildProcess;
  #spawned = 0;

  /** Only programs that show windows need `desktop`. */
  static async start({ desktop = false } = {}) {
    await run("sh", [join(packageRoot, "test/rigs/wine-setup.sh")]);
    const wine = new Wine();
    wine.#makePrefix();
    if (desktop) await wine.#startDisplay();
    // It stays up between programs, and goes by itself if the test dies before `stop`.
    const server = spawn("wineserver", ["-p60"], { env: wine.#env, stdio: "ignore" });
    await once(server, "exit");
    return wine;
  }

  /** Output goes to files, because Windows Node crashes when its stdio is a Linux pipe. */
  spawn(executable: string, args: string[] = [], { env, cwd }: WineOptions = {}): WineProcess {
    const log = this.folder.at(`process-${++this.#spawned}`);
    const stdio = ["in", "out", "err"].map((name) => openSync(`${log}.${name}`, "a+"));
    const child = spawn("wine", [executable, ...args], {
      cwd: cwd ?? this.folder.path,
      env: { ...this.#env, ...env },
      stdio,
    });
    for (const descriptor of stdio) closeSync(descriptor);
    const exited = once(child, "exit").then(([code]) => code);
    const stdout = () => readFileSync(`${log}.out`, "utf8");
    const stderr = () => readFileSync(`${log}.err`, "utf8");

    async function waitFor(pattern: RegExp) {
      const changed = new Condition();
      const watchers = ["out", "err"].map((name) =>
        watch(`${log}.${name}`, () => changed.notify()),
      );
      const said = () => pattern.test(stdout() + stderr());
      void exited.then(() => changed.notify());
      await changed.until(() => said() || child.exitCode !== null, 120_000);
      for (const watcher of watchers) watcher.close();
      if (!said()) throw new Error(`${executable} never said ${pattern}:\n${stdout()}${stderr()}`);
    }
    return { child, exited, stdout, stderr, waitFor };
  }

  async run(executable: string, args: string[] = [], options?: WineOptions) {
    const running = this.spawn(executable, args, options);
    const code = await within(120_000, running.exited, () => {
      running.child.kill("SIGKILL");
      return new Error(`${executable} did not finish: ${running.stderr()}`);
    });
    return { code, stdout: running.stdout(), stderr: running.stderr() };
  }

  node(args: string[], options?: WineOptions) {
    return this.run(windowsNode, args, options);
  }

  /**
   * What ES3 text prints with WScript.Echo on Wine's JScript, with LF line ends. Only ASCII comes
   * through whole, and an uncaught error ends the script in silence.
   */
  async cscript(text: string) {
    const script = this.folder.write(`script-${++this.#spawned}.js`, text);
    const { stdout } = await this.run("cscript", ["//nologo", windowsPath(script)]);
    return stdout.replaceAll("\r\n", "\n");
  }

  /** Ends every program of this machine, and of no other. */
  async stop() {
    await run("wineserver", ["--kill"], { env: this.#env }).catch(() => undefined);
    await run("wineserver", ["--wait"], { env: this.#env });
    this.#display?.kill();
    this.folder.remove();
  }

  #makePrefix() {
    const prefix = (path: string) => this.folder.at("prefix", path);
    mkdirSync(prefix("dosdevices"), { recursive: true });
    mkdirSync(prefix("drive_c"));
    symlinkSync("../drive_c", prefix("dosdevices/c:"));
    symlinkSync("/", prefix("dosdevices/z:"));
    for (const shared of ["drive_c/windows", "drive_c/Program Files"]) {
      symlinkSync(join(cache, "prefix", shared), prefix(shared));
    }
    for (const own of ["system.reg", "user.reg", "userdef.reg", ".update-timestamp"]) {
      copyFileSync(join(cache, "prefix", own), prefix(own));
    }
    // Otherwise each window that closes waits two seconds for a window manager that is not there.
    appendFileSync(prefix("user.reg"), '\n[Software\\\\Wine\\\\X11 Driver]\n"Managed"="N"\n');
    const user = userInfo().username;
    for (const own of ["Temp", "AppData/Local", "AppData/Roaming"]) {
      mkdirSync(prefix(`drive_c/users/${user}/${own}`), { recursive: true });
    }
  }

  async #startDisplay() {
    // With -terminate it goes a minute after its last client, as wineserver does.
    const args = ["-displayfd", "1", "-nolisten", "tcp", "-terminate", "60"];
    const display = spawn("Xvfb", [...args, "-screen", "0", "800x600x24"], {
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.#display = display;
    const [number] = await once(display.stdout, "data");
    this.#env.DISPLAY = `:${String(number).trim()}`;
  }
}
