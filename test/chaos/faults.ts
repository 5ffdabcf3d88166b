// Each fault breaks one thing, leaves it broken for a while, and mends it.
import { setTimeout as delay } from "node:timers/promises";
import type { JetStreamManager } from "nats";
import { deferred } from "../../protocols/runtime/async.js";
import type { Deployment, Part } from "../rigs/deployment.js";
import type { LinkProxy } from "../rigs/proxy.js";
import type { Random } from "./random.js";
import type { Workload } from "./workload.js";

export interface World {
  lab: Deployment;
  worker: Part;
  audit: Part;
  dap: Part;
  link: LinkProxy;
  store: JetStreamManager;
  workload: Workload;
  random: Random;
}

/** The store may itself be getting over the last fault. */
export async function patiently<T>(work: () => Promise<T>): Promise<T> {
  for (const giveUpAt = Date.now() + 60_000; ; await delay(250)) {
    try {
      return await work();
    } catch (error) {
      if (Date.now() > giveUpAt) throw error;
    }
  }
}

/** Mostly brief; now and then long enough for every timeout to fire. */
const awhile = ({ random }: World) =>
  delay(random.chance(0.1) ? random.between(8500, 11_000) : random.between(50, 1200));

const kill = (choose: (world: World) => Part | Promise<Part>) => async (world: World) => {
  const part = await choose(world);
  await part.kill();
  await awhile(world);
  await part.start();
};

const freeze = (choose: (world: World) => Part | Promise<Part>) => async (world: World) => {
  const part = await choose(world);
  part.freeze();
  await awhile(world);
  part.thaw();
};

const aBroker = ({ lab, random }: World) => random.pick(lab.brokers);
const aNode = ({ lab, random }: World) => random.pick(lab.nodes);

async function theLeader({ lab, store }: World) {
  const { cluster } = await patiently(() => store.streams.info("LOG"));
  return lab.nodes[Number(cluster?.leader?.replace("node-", ""))] ?? lab.nodes[0];
}

/** Cuts the link at the first data that matches, which is lost with it. */
const cutAt = (matches: (text: string, direction: string) => boolean) => async (world: World) => {
  const hit = deferred();
  world.link.cutOn = (text, direction) => {
    if (!matches(text, direction)) return false;
    hit.resolve();
    return true;
  };
  await Promise.race([hit.promise, delay(3000)]);
  world.link.cut();
  await awhile(world);
  world.link.restore();
};

function signalMcp({ workload }: World, signal: NodeJS.Signals) {
  const pid = (workload.mcp?.transport as any)?.pid;
  if (pid) process.kill(pid, signal);
}

export const faults: Record<string, (world: World) => Promise<unknown>> = {
  "kill broker": kill(aBroker),
  "freeze broker": freeze(aBroker),
  "kill worker": kill(({ worker }) => worker),
  "freeze worker": freeze(({ worker }) => worker),
  "kill audit": kill(({ audit }) => audit),
  "freeze audit": freeze(({ audit }) => audit),
  "kill dap": kill(({ dap }) => dap),
  "freeze dap": freeze(({ dap }) => dap),
  "kill nats": kill(aNode),
  "freeze nats": freeze(aNode),
  "kill leader": kill(theLeader),
  "freeze leader": freeze(theLeader),

  "kill mcp": async (world) => signalMcp(world, "SIGKILL"),
  async "freeze mcp"(world) {
    signalMcp(world, "SIGSTOP");
    await awhile(world);
    signalMcp(world, "SIGCONT");
  },

  "lose a command": cutAt((text, direction) => direction === "down" && text.includes('"resume"')),
  "lose a report": cutAt((text, direction) => direction === "up" && text.includes('"output"')),
  "lose an acknowledgement": cutAt(
    (text, direction) => direction === "down" && text.includes('"acked"'),
  ),
  // The long turns print more than the spool holds.
  "fill the spool": cutAt((text, direction) => direction === "up" && /\d:10\d\\n/.test(text)),

  async "delay the link"(world) {
    world.link.delayMs = world.random.pick([50, 400, 3500]);
    await awhile(world);
    world.link.delayMs = 0;
  },

  async "fill the store"(world) {
    const { lab, store, workload } = world;
    const restartBrokers = async (env = {}) => {
      for (const broker of lab.brokers) await broker.process.stop();
      await Promise.all(lab.brokers.map((broker) => broker.start(env)));
    };
    const { state } = await patiently(() => store.streams.info("LOG"));
    await restartBrokers({ SCOPEBUS_MAX_STORE: `${Math.ceil(state.bytes / 1024) + 10}KiB` });
    const seen = workload.answers.length;
    const hasFilled = () =>
      workload.answers.slice(seen).some(({ error }) => error === "STORE_UNAVAILABLE");
    await workload.progress.until(hasFilled, 30_000);
    await awhile(world);
    await restartBrokers();
  },
};
