import assert from "node:assert/strict";
import { byTurns, p50, round, timeMs, type Benchmark, type Figure } from "../harness.js";
import { labWithHistory, type Lab } from "../history.js";
import { launchLoop, stepLoop, writeLoop } from "../loop.js";
import { memoryMiB } from "../processes.js";

const EVENTS_A_SESSION = 200;
const RESTARTS = 5;

const labWith = (events: number) =>
  labWithHistory(Array(events / EVENTS_A_SESSION).fill(EVENTS_A_SESSION));

function compare(
  what: string,
  unit: string,
  { short, long }: Record<"short" | "long", number[]>,
): Figure {
  const ratio = p50(long) / p50(short);
  return {
    work: `${what}, with 1,000,000 events stored against 100,000`,
    measured: `${round(ratio)}x: ${round(p50(long))} against ${round(p50(short))} ${unit}`,
    target: "within 1.5x",
    met: ratio <= 1.5 && ratio >= 1 / 1.5,
  };
}

async function list({ mcp }: Lab) {
  assert.equal((await mcp.call("session_list", { limit: 50 })).sessions.length, 50);
}

/** From SIGKILL until a new broker has moved the session that was paused. */
async function restart({ deployment, mcp }: Lab) {
  const [broker] = deployment.brokers;
  await broker.kill();
  await broker.start();
  await stepLoop(mcp);
}

/** Not the broker's work, but a stack that starts has to wait for it. */
async function storeRestartMs({ deployment: { nodes } }: Lab) {
  const times: number[] = [];
  while (times.length < RESTARTS) {
    await nodes[0].process.stop();
    times.push(await timeMs(() => nodes[0].start()));
  }
  return times;
}

export const longHistory: Benchmark = async (report) => {
  const [short, long] = await Promise.all([labWith(100_000), labWith(1_000_000)]);
  const onBoth = (work: (lab: Lab) => unknown) => ({
    short: () => work(short),
    long: () => work(long),
  });
  const brokerMiB = ({ deployment }: Lab) => [memoryMiB([deployment.brokers[0].process.pid])];
  try {
    for (const { mcp, deployment } of [short, long])
      await launchLoop(mcp, writeLoop(deployment.temp));
    const step = onBoth(({ mcp }) => stepLoop(mcp));
    report(compare("A step", "ms", await byTurns({ turns: 10, runs: 30 }, step)));
    report(
      compare("A page of session_list", "ms", await byTurns({ turns: 10, runs: 10 }, onBoth(list))),
    );
    report(
      compare(
        "A broker's restart, from SIGKILL to the next step",
        "ms",
        await byTurns({ turns: RESTARTS }, onBoth(restart)),
      ),
    );
    report(
      compare("That broker's memory", "MiB", { short: brokerMiB(short), long: brokerMiB(long) }),
    );
    report(
      compare("nats-server's own start", "ms", {
        short: await storeRestartMs(short),
        long: await storeRestartMs(long),
      }),
    );
  } finally {
    await Promise.all([short.close(), long.close()]);
  }
};
