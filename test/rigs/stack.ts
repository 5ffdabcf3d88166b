// A real `scopebus up` in a home of its own. Uses none of Jest's globals, so benchmarks may use it.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Role } from "../../protocols/model/access.js";
import type { Discovery } from "../../services/stack/home.js";
import { Client, type ClientOptions, type Input } from "../../services/client/index.js";
import { cleanEnv, Process, runCli, type Env, type RunOptions } from "./cli.js";
import { TempFolder } from "./temp.js";

export interface StackOptions {
  /** The bench configuration, as an object or as the path of a file. */
  config?: object | string;
  /** By default, the stack's own temporary folder. */
  roots?: string[];
  env?: Env;
  /** More arguments for `up`. */
  args?: string[];
  /** Runs before the first start, as for `scopebus init`. */
  prepare?: (stack: Stack) => Promise<unknown>;
}

export class Stack {
  /** For the test's own files. It is the working folder of every process, and the default root. */
  readonly temp = new TempFolder();
  readonly #private = new TempFolder();
  readonly home = this.#private.at("home");
  /** The whole environment with which a `scopebus` command finds this stack. */
  readonly env: Record<string, string>;
  discovery: Discovery;
  /** The current `scopebus up`. */
  process: Process;
  readonly #options: StackOptions;
  readonly #clients: Client[] = [];
  readonly #processes: Process[] = [];
  readonly #benchTokens = new Map<string, string>();
  #admin: Promise<Client> | undefined;

  constructor(options: StackOptions) {
    this.#options = options;
    this.env = cleanEnv({ SCOPEBUS_HOME: this.home, ...options.env });
  }

  /** As the admin `owner`, unless given a token. Each call is a new client, unless given a label. */
  async connect(options: Partial<ClientOptions> = {}) {
    const { natsUrl: url, token, ca } = this.discovery;
    const label = `test-${this.#clients.length}-${Math.random().toString(36).slice(2, 8)}`;
    const client = await Client.connect({
      ...options,
      url: options.url ?? url,
      token: options.token ?? token,
      ca: options.ca ?? ca,
      label: options.label ?? label,
    });
    this.#clients.push(client);
    return client;
  }

  /** Runs `scopebus ...args` to its end. */
  run(args: string[], options: RunOptions = {}) {
    return runCli(args, { cwd: this.temp.path, ...options, env: { ...this.env, ...options.env } });
  }

  /** Starts `scopebus ...args`, to be ended with the stack. */
  spawn(args: string[], env: Env = {}, cli?: string) {
    const started = Process.cli(args, { cli, cwd: this.temp.path, env: { ...this.env, ...env } });
    this.#processes.push(started);
    return started;
  }

  /**
   * Gives the token. Unless `more` says otherwise, the user is granted the stack's folder, and an
   * operator `local` and the benches added so far. Give undefined for what `user add` does alone.
   */
  async addUser(name: string, role: Role, more: Partial<Input<"user_add">> = {}) {
    const roots = role === "admin" ? undefined : [this.temp.path];
    const benches = role === "operator" ? ["local", ...this.#benchTokens.keys()] : undefined;
    const args = { name, role, roots, benches, ...more };
    return (await (await this.#asAdmin()).call("user_add", args)).token;
  }

  /** Gives the token. */
  async addBench(name: string) {
    const { token } = await (await this.#asAdmin()).call("bench_add", { name });
    this.#benchTokens.set(name, token);
    return token;
  }

  /**
   * A worker process with a home of its own, which a later worker of that name shares. Adds the
   * bench if need be, and resolves when the broker has acknowledged the worker.
   */
  async startWorker(
    name: string,
    options: Pick<StackOptions, "config" | "roots" | "env"> & { url?: string; cli?: string } = {},
  ) {
    const env = {
      SCOPEBUS_HOME: this.#private.at(`bench-${name}`),
      SCOPEBUS_URL: options.url ?? this.discovery.natsUrl,
      SCOPEBUS_TOKEN: this.#benchTokens.get(name) ?? (await this.addBench(name)),
      SCOPEBUS_CA: this.discovery.ca && this.#private.write("ca.pem", this.discovery.ca),
      ...options.env,
    };
    const worker = this.spawn(["worker", ...this.#benchArgs(name, options)], env, options.cli);
    await worker.waitFor(/"msg":"ready"/);
    return worker;
  }

  /** SIGKILL for `up`, which takes nats-server with it. Workers that were started apart live on. */
  async kill() {
    await this.process.kill();
  }

  /** Starts `up` again, on the same home and ports, after a clean stop if it still runs. */
  async restart() {
    await this.process?.stop();
    const args = ["up", "--port", "0", ...this.#benchArgs("local", this.#options)];
    this.process = this.spawn([...args, ...(this.#options.args ?? [])]);
    await this.process.waitFor(/scopebus is ready/);
    this.discovery = JSON.parse(readFileSync(join(this.home, "discovery.json"), "utf8"));
    this.#admin = undefined;
  }

  /** Ends every client and process, and removes the folders. */
  async stop() {
    await Promise.all(this.#clients.map((client) => client.close()));
    for (const started of this.#processes.toReversed()) await started.stop();
    // A command may have started a stack in the background after ours was killed.
    if (existsSync(join(this.home, "discovery.json"))) await this.run(["down"]);
    this.temp.remove();
    this.#private.remove();
  }

  #asAdmin() {
    return (this.#admin ??= this.connect({ label: "rig" }));
  }

  #benchArgs(name: string, { config, roots = [] }: StackOptions) {
    const file =
      typeof config === "object"
        ? this.#private.write(`${name}.json`, JSON.stringify(config))
        : config;
    return [...(file ? ["--config", file] : []), ...roots.flatMap((root) => ["--root", root])];
  }
}

export async function startStack(options: StackOptions = {}) {
  const stack = new Stack(options);
  try {
    await options.prepare?.(stack);
    await stack.restart();
  } catch (error) {
    await stack.stop();
    throw error;
  }
  return stack;
}
