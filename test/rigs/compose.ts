// docker-compose.yml without Docker: each service's own command, environment, volumes and health
// check, as a plain process on a machine of the test's own.
import { execFileSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { cleanEnv, cliPath, type Process } from "./cli.js";
import { program, which } from "./needs.js";
import { Network, type Machine } from "./network.js";

export const composeTool = program("docker-compose", "run .ci/setup/stack.sh");

/** The services, as Compose itself reads them. */
export function composeServices(profiles: string[]): Record<string, any> {
  const args = [...profiles.flatMap((name) => ["--profile", name]), "config", "--format", "json"];
  const env = cleanEnv({ SCOPEBUS_NAME: "lab.test" });
  return JSON.parse(
    execFileSync(which("docker-compose"), args, { cwd: packageRoot, env, encoding: "utf8" }),
  ).services;
}

/** As the Dockerfile sets it. */
export const IMAGE_HOME = "/var/lib/scopebus";

export class PlainCompose {
  readonly network = new Network();
  readonly services: Record<string, any>;
  readonly processes = new Map<string, Process>();
  readonly #machines = new Map<string, Machine>();
  readonly #started = new Map<string, Promise<void>>();

  constructor(profiles: string[] = []) {
    this.services = composeServices([...profiles, "tools"]);
  }

  /** Resolves when each of these, and all that it depends on, has finished or is healthy. */
  async up(names = Object.keys(this.services).filter((name) => name !== "cli")) {
    for (const [name, { volumes, networks }] of Object.entries(this.services)) {
      const mounts = volumes.map(({ source, target, read_only }) => ({
        volume: source,
        at: target,
        readOnly: read_only,
      }));
      this.#machines.set(
        name,
        await this.network.add([name, ...(networks.default?.aliases ?? [])], mounts),
      );
    }
    await Promise.all(names.map((name) => this.#start(name)));
  }

  /** As `docker compose exec` would. */
  exec(name: string, [first, ...args]: string[]) {
    const relocated = (text: string) => text.replace(/^\/(var|srv)\//, `${this.network.root}$&`);
    const environment = { SCOPEBUS_HOME: IMAGE_HOME, ...this.services[name].environment };
    const env = Object.fromEntries(
      Object.entries<string>(environment).map(([key, value]) => [key, relocated(value)]),
    );
    const nats = process.env.SCOPEBUS_NATS_SERVER;
    const found = { scopebus: [process.execPath, cliPath], "nats-server": [nats] }[first] ?? [
      first,
    ];
    return this.#machines.get(name).spawn([...found, ...args.map(relocated)], env);
  }

  /** As `docker compose run cli` would. */
  async cli(...args: string[]) {
    const { code, stdout, stderr } = await this.exec("cli", ["scopebus", ...args]).finish();
    if (code !== 0) throw new Error(`scopebus ${args.join(" ")} failed:\n${stdout}${stderr}`);
    return { stdout, stderr };
  }

  #start(name: string) {
    if (!this.#started.has(name)) this.#started.set(name, this.#run(name));
    return this.#started.get(name);
  }

  async #run(name: string) {
    const { depends_on = {}, command, build, healthcheck } = this.services[name];
    await Promise.all(
      Object.keys(depends_on).flatMap((other) =>
        other in this.services ? this.#start(other) : [],
      ),
    );
    const started = this.exec(name, build ? ["scopebus", ...command] : command);
    this.processes.set(name, started);
    if (!healthcheck) {
      if ((await started.exited) !== 0) throw new Error(`${name} failed:\n${started.stderr}`);
      return;
    }
    await started.waitFor(/"msg":"ready"|Server is ready/);
    // A cluster's node is healthy only once the nodes have chosen a leader.
    for (const giveUpAt = Date.now() + 60_000; Date.now() < giveUpAt; await delay(250)) {
      if ((await this.exec(name, healthcheck.test.slice(1)).exited) === 0) return;
    }
    throw new Error(`${name} never became healthy:\n${started.stderr}`);
  }
}
