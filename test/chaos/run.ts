import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { AckPolicy, type NatsConnection } from "nats";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { Deployment } from "../rigs/deployment.js";
import { LinkProxy } from "../rigs/proxy.js";
import { violationsIn, type Evidence } from "./checker.js";
import { faults, patiently, type World } from "./faults.js";
import { Random } from "./random.js";
import { Workload } from "./workload.js";

export interface ChaosOptions {
  seed: number;
  faults: number;
  /** Three nodes and two brokers, in place of one of each. */
  cluster?: boolean;
  /** The faults to choose from. By default, all. */
  only?: string[];
  /** A safeguard to switch off (see sabotage.mjs), to show that the checker can fail. */
  sabotage?: "deduplication" | "spool";
  onFault?: (name: string, number: number) => void;
}

const RECOVERY_MS = 90_000;

export async function runChaos(options: ChaosOptions) {
  const hook = pathToFileURL(`${packageRoot}/test/chaos/sabotage.mjs`);
  const env = options.sabotage
    ? { NODE_OPTIONS: `--import ${hook}`, SABOTAGE: options.sabotage }
    : {};
  const lab = new Deployment(
    options.cluster ? { nodes: 3, brokers: 2, brokerEnv: env } : { brokerEnv: env },
  );
  const workload = new Workload(lab, new Random(options.seed, "clients"));
  const descendants = new Descendants(() => [
    ...lab.parts.flatMap(({ history }) => history.map(({ pid }) => pid)),
    ...workload.mcpPids,
  ]);
  let link: LinkProxy | undefined;
  try {
    await lab.start();
    link = await LinkProxy.to(lab.url.split(",")[0]);
    const connection = await lab.store();
    const world: World = {
      ...{ lab, link, workload },
      worker: await lab.worker({ url: link.url, config: { spoolBytes: 65_536 }, env }).start(),
      audit: await lab.command(["serve", "audit", "--port", "0"]).start(),
      dap: await lab.command(["serve", "dap", "--port", "0", "--health-port", "0"]).start(),
      store: await connection.jetstreamManager(),
      random: new Random(options.seed, "faults"),
    };
    workload.dap = world.dap;
    await workload.start();
    const stuck = await injectFaults(world, options, descendants);
    await workload.stop();

    const records = await settleAndRead(world, connection);
    descendants.look();
    await lab.stop({ keepFiles: true });
    const evidence: Evidence = {
      ...records,
      answers: workload.answers,
      survivors: await descendants.survivors(),
    };
    const violations = [...stuck, ...violationsIn(evidence)].map(
      (what) => `seed ${options.seed}: ${what}`,
    );
    const logs = lab.parts.flatMap(({ history }) => history.map(({ stderr }) => stderr));
    return { violations, evidence, turns: workload.turns, logs };
  } finally {
    await lab.stop();
    await workload.stop();
    await link?.close();
  }
}

/** After each fault the agent must get somewhere, so that the next finds the lab at work. */
async function injectFaults(world: World, options: ChaosOptions, descendants: Descendants) {
  const { workload } = world;
  const schedule = new Random(options.seed, "schedule");
  const names =
    options.only ??
    Object.keys(faults).filter((name) => options.cluster || !name.endsWith("leader"));
  let last = "the start";
  for (let number = 1; ; number++) {
    const wanted = workload.turns + 2;
    if (!(await workload.progress.until(() => workload.turns >= wanted, RECOVERY_MS))) {
      return [
        `(7) no progress after ${last}: ${JSON.stringify(workload.answers.filter(({ user }) => user === "agent").slice(-3))}`,
      ];
    }
    if (number > options.faults) return [];
    descendants.look();
    const name = schedule.pick(names);
    last = `fault ${number}, ${name}`;
    options.onFault?.(name, number);
    await faults[name](world);
  }
}

/** Stops the writers, lets audit catch up, and reads both records. */
async function settleAndRead({ lab, worker, store }: World, connection: NatsConnection) {
  for (const part of [worker, ...lab.brokers]) await part.process.stop();
  const stream = await patiently(async () => {
    const { name, num_pending: count } = await store.consumers.add("LOG", {
      ack_policy: AckPolicy.None,
    });
    const messages: Evidence["stream"] = [];
    const consumer = await connection.jetstream().consumers.get("LOG", name);
    for await (const message of await consumer.fetch({ max_messages: count, expires: 30_000 })) {
      messages.push({ position: message.seq, subject: message.subject, text: message.string() });
    }
    if (messages.length < count) throw new Error("The stream was not read whole.");
    return messages;
  });

  const folder = `${lab.home}/audit`;
  const read = () => {
    const segments = readdirSync(folder).filter((name) => name.endsWith(".jsonl"));
    return segments.sort().flatMap((name) => readFileSync(`${folder}/${name}`, "utf8").split("\n"));
  };
  await patiently(async () => {
    if (!read().some((line) => line.startsWith(`{"position":${stream.at(-1).position},`)))
      throw new Error("behind");
  }).catch(() => undefined);
  return { stream, auditLines: read() };
}

/** Our processes and all that they have been seen to start. */
class Descendants {
  readonly #roots: () => number[];
  /** With its command line, since a pid may be used again. */
  readonly #seen = new Map<number, string>();

  constructor(roots: () => number[]) {
    this.#roots = roots;
  }

  look() {
    const ours = new Set(this.#roots());
    for (const { pid, parent, command } of processes()) {
      if (parent === process.pid ? ours.has(pid) : this.#seen.has(parent))
        this.#seen.set(pid, command);
    }
  }

  async survivors() {
    const alive = () => processes().filter(({ pid, command }) => this.#seen.get(pid) === command);
    await patiently(async () => {
      if (alive().length > 0) throw new Error("alive");
    }).catch(() => undefined);
    return alive().map(({ pid, command }) => `${pid} ${command}`);
  }
}

function processes() {
  const lines = execFileSync("ps", ["-eo", "pid=,ppid=,lstart=,args=", "-ww"], { encoding: "utf8" })
    .trim()
    .split("\n");
  return lines.map((line) => {
    const [, pid, parent, command] = /^\s*(\d+)\s+(\d+)\s+(.*)$/.exec(line);
    return { pid: Number(pid), parent: Number(parent), command };
  });
}
