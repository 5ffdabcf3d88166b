// Machines of the test's own: each has its network and mount namespaces, joined by one bridge that
// leads nowhere else. They vanish with the processes that hold them. Linux only, as root.
import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync } from "node:fs";
import { cleanEnv, cliPath, Process, type Env } from "./cli.js";
import { program, which, type Need } from "./needs.js";
import { TempFolder } from "./temp.js";

export const namespaces: Need[] = [
  program("ip", "apt install iproute2"),
  {
    what: "the right to make namespaces",
    present: spawnSync("unshare", ["--net", "--mount", "true"]).status === 0,
    install: "run as root on Linux",
  },
];

export interface Mount {
  /** Machines that name the same volume share its files. No other file of theirs is shared. */
  volume: string;
  /** Under `Network.root`. */
  at: string;
  readOnly?: boolean;
}

const quoted = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

export class Machine {
  readonly address: string;
  readonly holder: Process;
  readonly #started: Process[];

  constructor(address: string, holder: Process, started: Process[]) {
    this.address = address;
    this.holder = holder;
    this.#started = started;
  }

  /** The arguments with which `nsenter` runs `command` here. */
  entering(command: string[], cwd = "/") {
    return ["-t", String(this.holder.pid), "--net", "--mount", "env", "-C", cwd, ...command];
  }

  spawn(command: string[], env: Env = {}, cwd?: string) {
    const started = new Process("nsenter", this.entering(command, cwd), { env: cleanEnv(env) });
    this.#started.push(started);
    return started;
  }

  scopebus(args: string[], env?: Env, cwd?: string) {
    return this.spawn([process.execPath, cliPath, ...args], env, cwd);
  }
}

export class Network {
  readonly #temp = new TempFolder();
  /** Each machine has its own mounts under this folder, and can write nowhere else in it. */
  readonly root = this.#temp.at("root");
  readonly #hosts = this.#temp.write("hosts", "127.0.0.1 localhost\n");
  readonly #started: Process[] = [];
  readonly #holders: Process[] = [];
  #switch: Promise<Process> | undefined;
  #count = 0;

  /** Where the test itself finds a volume's files. */
  volume(name: string) {
    const folder = this.#temp.at("volumes", name);
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  async add(names: string[], mounts: Mount[]) {
    const number = ++this.#count;
    const address = `192.0.2.${number}`;
    const ip = quoted(which("ip"));
    appendFileSync(this.#hosts, `${address} ${names.join(" ")}\n`);
    mkdirSync(this.root, { recursive: true });
    const hub = await (this.#switch ??= this.#hold([`${ip} link add name hub up type bridge`]));

    const holder = await this.#hold([
      `${ip} link add name eth0 type veth peer name port${number} netns ${hub.pid}`,
      `${ip} address add ${address}/24 dev eth0`,
      `${ip} link set dev eth0 up`,
      `${ip} link set dev lo up`,
      `mount --bind ${quoted(this.#hosts)} /etc/hosts`,
      `mount -t tmpfs tmpfs ${quoted(this.root)}`,
      ...mounts.flatMap(({ volume, at, readOnly }) => [
        `mkdir -p ${quoted(this.root + at)}`,
        `mount --bind ${readOnly ? "-o ro" : ""} ${quoted(this.volume(volume))} ${quoted(this.root + at)}`,
      ]),
      `mount -o remount,ro ${quoted(this.root)}`,
      `mount -t tmpfs tmpfs ${quoted(this.volume(""))}`,
    ]);
    const plugIn = [which("ip"), "link", "set", "dev", `port${number}`, "master", "hub", "up"];
    execFileSync("nsenter", ["-t", String(hub.pid), "--net", ...plugIn]);
    return new Machine(address, holder, this.#started);
  }

  async stop() {
    await Promise.all(this.#started.map((started) => started.kill()));
    await Promise.all(this.#holders.map((holder) => holder.kill()));
    this.#temp.remove();
  }

  async #hold(setup: string[]) {
    const script = [...setup, "echo held", "read -r _"].join("\n");
    const holder = new Process("unshare", ["--net", "--mount", "sh", "-ec", script]);
    this.#holders.push(holder);
    await holder.waitFor(/^held$/m);
    return holder;
  }
}
