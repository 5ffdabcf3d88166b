import { readFileSync, rmSync, existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { startMcp, type Mcp } from "../../rigs/mcp.js";
import { startStack, type Stack } from "../../rigs/stack.js";
import { TempFolder } from "../../rigs/temp.js";
import { range, round, type Benchmark } from "../harness.js";
import { launchLoop, stepLoop, writeLoop } from "../loop.js";
import { familyOf, handleCount, memoryMiB } from "../processes.js";
import { connectToStore } from "../store.js";

const SESSIONS = { warmUp: 100, all: 500, atOnce: 4 };
const STEPS_A_SESSION = 40;
/** Over the last 400 sessions and their 16,000 steps: a leak of 130 bytes a step would show. */
const HEAP_SLACK_MIB = 2;

/** Garbage makes RSS wander, so a process is asked for what it still holds after a collection. */
const heapProbe = `
  const { renameSync, writeFileSync } = require("node:fs");
  process.on("SIGUSR2", () => {
    gc();
    gc();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    writeFileSync(__dirname + "/next", String(heapUsed + arrayBuffers));
    renameSync(__dirname + "/next", __dirname + "/heap");
  });`;

async function heapMiB(probe: TempFolder, pid: number) {
  rmSync(probe.at("heap"), { force: true });
  process.kill(pid, "SIGUSR2");
  for (let tries = 0; tries < 500 && !existsSync(probe.at("heap")); tries++) await delay(20);
  return Number(readFileSync(probe.at("heap"), "utf8")) / 2 ** 20;
}

async function runSessions(mcp: Mcp, program: string, count: number) {
  const oneAfterAnother = async () => {
    while (count-- > 0) {
      const { sessionId } = await launchLoop(mcp, program);
      for (let step = 0; step < STEPS_A_SESSION; step++) await stepLoop(mcp, { sessionId });
      await mcp.call("debug_disconnect", { sessionId });
    }
  };
  await Promise.all(range(SESSIONS.atOnce).map(oneAfterAnother));
}

async function consumerCount(stack: Stack) {
  const store = await connectToStore(stack);
  const { consumers } = await (await store.jetstreamManager()).getAccountInfo();
  await store.close();
  return consumers;
}

export const longLife: Benchmark = async (report) => {
  const probe = new TempFolder();
  const preload = JSON.stringify(probe.write("probe.cjs", heapProbe));
  const stack = await startStack({ env: { NODE_OPTIONS: `--expose-gc --require ${preload}` } });
  const mcp = await startMcp(stack);
  const ours = [stack.process.pid, mcp.transport.pid];

  async function atRest() {
    // Until the audit copy has caught up, and the last script's process has gone.
    await delay(1500);
    return {
      heap: (await heapMiB(probe, ours[0])) + (await heapMiB(probe, ours[1])),
      rss: memoryMiB(ours),
      handles: handleCount(ours[0]) + handleCount(ours[1]),
      processes: familyOf(...ours).length,
      consumers: await consumerCount(stack),
    };
  }

  try {
    const program = writeLoop(stack.temp);
    await runSessions(mcp, program, SESSIONS.warmUp);
    const early = await atRest();
    await runSessions(mcp, program, SESSIONS.all - SESSIONS.warmUp);
    const late = await atRest();
    const change = (key: string) => `${round(early[key])} to ${round(late[key])}`;
    const counts = ["consumers", "handles", "processes"];
    report({
      work: "20,000 steps over 500 sessions: the stack and `scopebus mcp`, from session 100 to 500",
      measured: `live heap ${change("heap")} MiB, RSS ${change("rss")} MiB, ${counts.map((key) => `${key} ${change(key)}`).join(", ")}`,
      target: `flat: under ${HEAP_SLACK_MIB} MiB more heap, and no count higher`,
      met:
        late.heap < early.heap + HEAP_SLACK_MIB && counts.every((key) => late[key] <= early[key]),
    });
  } finally {
    await mcp.close();
    await stack.stop();
    probe.remove();
  }
};
