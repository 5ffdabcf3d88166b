// A Windows lab PC under Wine, with the addon built and the stand-in host program installed.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { deserialize, serialize } from "node:v8";
import { Condition } from "../../../protocols/runtime/async.js";
import { packageRoot } from "../../../protocols/runtime/installation.js";
import { cliPath } from "../../rigs/cli.js";
import { program } from "../../rigs/needs.js";
import type { Stack } from "../../rigs/stack.js";
import { windowsNode, windowsPath, Wine, wineNeeds } from "../../rigs/wine.js";
import { StandIn } from "./stand-in.js";
import { onMessages } from "./wire.js";

export const labPcNeeds = [
  ...wineNeeds,
  program("x86_64-w64-mingw32-g++", "apt-get install g++-mingw-w64-x86-64-posix"),
  program("widl", "apt-get install wine64-tools libwine-dev"),
];

export const classes = {
  first: "{5C09EB05-0000-4000-8000-000000000010}",
  second: "{5C09EB05-0000-4000-8000-000000000020}",
  application: "{5C09EB05-0000-4000-8000-000000000030}",
  scriptDebugger: "{0BFCC060-8C1D-11D0-ACCD-00AA0060275C}",
};

export const fixture = (name: string) => join(packageRoot, "test/fixtures/windows", name);

const runScript = async (path: string) =>
  (await promisify(execFile)(process.execPath, [join(packageRoot, path)])).stdout.trim();

async function listen(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

export class LabPc {
  /** Every copy of the host program that has started, oldest first. */
  readonly hosts: StandIn[] = [];
  /** Called with each one as it starts, before it has had a call. */
  onHost?: (host: StandIn) => void;
  readonly program: string;
  readonly #relay = createServer((socket) => this.#meet(socket));
  readonly #changed = new Condition();
  #inside?: Promise<{ socket: Socket; lines: AsyncIterator<string> }>;

  private constructor(
    readonly wine: Wine,
    private readonly built: string,
  ) {
    this.program = windowsPath(wine.folder.at("Stand-in 5", "StandIn.exe"));
  }

  static async start() {
    await runScript("scripts/build-addon.js");
    const built = await runScript("test/windows/host/build.js");
    const pc = new LabPc(await Wine.start({ desktop: true }), built);
    await listen(pc.#relay);
    await pc.wine.run(pc.install("StandIn.exe"), ["/register"]);
    const served = [classes.first, classes.second, classes.application];
    await pc.register({
      ...Object.fromEntries(served.map((id) => [`CLSID\\${id}\\LocalServer32`, `"${pc.program}"`])),
      "StandIn.Debugger\\CLSID": classes.first,
      [`CLSID\\${classes.scriptDebugger}\\InprocServer32`]: "C:\\windows\\system32\\jscript.dll",
    });
    return pc;
  }

  get host() {
    return this.hosts.at(-1);
  }

  /** Puts a copy of the host program on the disk, and gives its Windows path. */
  install(name: string) {
    const path = this.wine.folder.at("Stand-in 5", name);
    mkdirSync(join(path, ".."), { recursive: true });
    copyFileSync(this.built, path);
    writeFileSync(`${path}.port`, String((this.#relay.address() as AddressInfo).port));
    return windowsPath(path);
  }

  /** Sets the default values of keys under the machine's classes. A null removes the key. */
  async register(keys: Record<string, string | null>) {
    const entries = Object.entries(keys).map(([key, value]) => {
      const path = `HKEY_LOCAL_MACHINE\\Software\\Classes\\${key}`;
      return value === null ? `[-${path}]` : `[${path}]\r\n@=${JSON.stringify(value)}`;
    });
    const text = ["\ufeffWindows Registry Editor Version 5.00", ...entries, ""].join("\r\n\r\n");
    const file = this.wine.folder.write("keys.reg", Buffer.from(text, "utf16le"));
    const { code, stderr } = await this.wine.run("reg", ["import", windowsPath(file)]);
    if (code !== 0) throw new Error(`reg import failed: ${stderr}`);
  }

  /** As a person at the bench would. */
  async startHost(path = this.program, args: string[] = []) {
    const count = this.hosts.length;
    this.wine.spawn(path, args);
    await this.#changed.until(() => this.hosts.length > count, 60_000);
    return this.hosts[count];
  }

  scopebus(args: string[]) {
    return this.wine.node([windowsPath(cliPath), ...args]);
  }

  /** `scopebus worker` on Windows Node, for a Linux broker. Resolves when the bench is online. */
  async startWorker(stack: Stack, name: string, config: object, url = stack.discovery.natsUrl) {
    const env = {
      SCOPEBUS_HOME: windowsPath(this.wine.folder.at(`Данные ${name}`)),
      SCOPEBUS_URL: url,
      SCOPEBUS_TOKEN: await stack.addBench(name),
    };
    const file = this.wine.folder.write(`${name}.json`, JSON.stringify(config));
    const args = [windowsPath(cliPath), "worker", "--config", windowsPath(file)];
    const worker = this.wine.spawn(windowsNode, args, { env });
    await worker.waitFor(/"msg":"ready"/);
    return worker;
  }

  /**
   * Runs a function under Windows Node, one at a time. It sees none of the test's variables: only
   * `args`, and a scope with the exports of the addon's modules and an object `kept` between runs.
   */
  async inside(work: (scope: any, ...args: any[]) => unknown, ...args: unknown[]): Promise<any> {
    const { socket, lines } = await (this.#inside ??= this.#enter());
    socket.write(`${serialize({ source: `(${work})`, args }).toString("base64")}\n`);
    const { value } = await lines.next();
    if (!value) throw new Error("Windows Node has exited.");
    const { result, error } = deserialize(Buffer.from(value, "base64"));
    if (error) throw Object.assign(new Error(error.message), error);
    return result;
  }

  async stop() {
    await this.wine.stop();
    await Promise.all(this.hosts.map((host) => host.exited));
    this.#relay.close();
  }

  async #enter() {
    const server = createServer();
    const script = windowsPath(join(packageRoot, "test/windows/rigs/inside.js"));
    this.wine.spawn(windowsNode, ["--expose-gc", script, String(await listen(server))]);
    const [socket] = await once(server, "connection");
    server.close();
    const input = createInterface({ input: socket }).on("error", () => undefined);
    return { socket, lines: input[Symbol.asyncIterator]() };
  }

  #meet(socket: Socket) {
    let host: StandIn;
    onMessages(socket, (message) => {
      if (host) return void host.receive(message);
      this.hosts.push((host = new StandIn(socket, message[1], message[2])));
      this.onHost?.(host);
      this.#changed.notify();
    });
  }
}
