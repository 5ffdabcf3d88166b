import { setTimeout as delay } from "node:timers/promises";
import { startStack } from "../rigs/stack.js";
import { p50, round, sampleMs, type Benchmark } from "./harness.js";
import { memoryMiB } from "./processes.js";

const CAPTURES = 10_000;
const SCOPES = 5;
const until = { narrowerThanS: 1e-6 };
const scope = { simulate: "rigol", signals: ["square", "uart"] };

const benchmark: Benchmark = async (report) => {
  const names = Array.from({ length: SCOPES }, (_, at) => `scope${at}`);
  const stack = await startStack();
  try {
    const instruments = Object.fromEntries(names.map((name) => [name, scope]));
    const worker = await stack.startWorker("far", { config: { instruments } });
    const client = await stack.connect();
    const search = (instrument: string, maxCaptures: number) =>
      client.call("device_capture", {
        ...{ bench: "far", instrument, timeoutMs: 600_000 },
        until: { ...until, maxCaptures },
      });

    const byHandMs = await sampleMs(30, async () => {
      const where = { bench: "far", instrument: names[0] };
      const { dataFile } = await client.call("device_capture", where);
      await client.call("data_edges", { dataFile, ...until });
    });
    const { captures, elapsedS } = (await search(names[0], 300)).until;
    report({
      work: "Search for a narrow pulse: captures of two channels of 12,000 samples",
      measured: `${round(captures / elapsedS)} a second; by device_capture and data_edges, ${round(1000 / p50(byHandMs))}`,
      target: "20 a second or more",
      met: captures / elapsedS >= 20,
    });

    // Most of a capture's time is the scope's own, so one worker searches on several at once.
    const samplesMiB: number[] = [];
    let isOver = false;
    const searches = Promise.all(names.map((name) => search(name, CAPTURES / SCOPES)));
    const ended = searches.finally(() => (isOver = true));
    for (; !isOver; await delay(500)) samplesMiB.push(memoryMiB([worker.pid]));
    const total = (await ended).reduce((sum, result) => sum + result.until.captures, 0);
    const fifth = Math.floor(samplesMiB.length / 5);
    const [earlyMiB, lateMiB] = [samplesMiB.slice(fifth, 2 * fifth), samplesMiB.slice(-fifth)].map(
      p50,
    );
    report({
      work: `The worker's memory over ${round(total)} captures, on ${SCOPES} scopes`,
      measured: `${round(earlyMiB)} MiB in the second fifth, ${round(lateMiB)} MiB in the last`,
      target: "flat: within 10%",
      met: total === CAPTURES && lateMiB < 1.1 * earlyMiB,
    });
  } finally {
    await stack.stop();
  }
};

export default benchmark;
