import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Worker } from "../../../native-worker/index.js";
import { startMcp, type Mcp } from "../../rigs/mcp.js";
import { startStack } from "../../rigs/stack.js";
import { p50, percentile, range, round, type Benchmark } from "../harness.js";
import { writeLoop } from "../loop.js";
import { startLightBench } from "./light-bench.js";

const BENCHES = 200;
const STEPS_A_SECOND = 500;
const WARM_UP_S = 5;
const MEASURED_S = 10;

interface Session {
  sessionId: string;
  steps: number;
  idle: Promise<unknown>;
}

async function step(mcp: Mcp, session: Session) {
  const { locals } = await mcp.call("debug_step_over", { sessionId: session.sessionId });
  assert.equal(locals.find(({ name }) => name === "total").value, String(++session.steps));
}

/** A step's time counts from when it was due, so falling behind cannot hide as a lower rate. */
async function stepOnSchedule(mcp: Mcp, sessions: Session[], seconds: number) {
  const startMs = performance.now();
  const times: Promise<number>[] = [];
  while (times.length < seconds * STEPS_A_SECOND) {
    const dueMs = startMs + (1000 * times.length) / STEPS_A_SECOND;
    while (performance.now() < dueMs) await delay(1);
    const session = sessions[times.length % sessions.length];
    const time = session.idle.then(() => step(mcp, session)).then(() => performance.now() - dueMs);
    times.push((session.idle = time));
  }
  return {
    times: await Promise.all(times),
    rate: (1000 * times.length) / (performance.now() - startMs),
  };
}

export const manyBenches: Benchmark = async (report) => {
  const stack = await startStack();
  const mcp = await startMcp(stack);
  // Real benches have a disk each. Here 200 spools would block one thread behind the store's fsyncs.
  const spools = mkdtempSync("/dev/shm/scopebus-bench-");
  const [workers, sessions] = [[] as Worker[], [] as Session[]];
  try {
    const program = writeLoop(stack.temp);
    for (const bench of range(BENCHES).map((at) => `bench${at}`)) {
      const endpoint = { url: stack.discovery.natsUrl, token: await stack.addBench(bench) };
      workers.push(await startLightBench(endpoint, join(spools, bench)));
      const { sessionId } = await mcp.call("debug_launch", { program, bench });
      sessions.push({ sessionId, steps: 0, idle: Promise.resolve() });
    }
    await stepOnSchedule(mcp, sessions, WARM_UP_S);
    const { times, rate } = await stepOnSchedule(mcp, sessions, MEASURED_S);
    const p99 = percentile(times, 99);
    report({
      work: `${BENCHES} benches with a session each, ${STEPS_A_SECOND} steps/s in all for ${MEASURED_S} s`,
      measured: `p99 ${round(p99)} ms, p50 ${round(p50(times))} ms; ${round(rate)} steps/s done`,
      target: "p99 under 50 ms",
      met: p99 < 50,
    });
  } finally {
    await Promise.all([mcp.close(), ...workers.map((worker) => worker.close())]);
    await stack.stop();
    rmSync(spools, { recursive: true });
  }
};
