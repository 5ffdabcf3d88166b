import { execFile } from "node:child_process";
import { createWriteStream, rmSync, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { builtFile } from "../../protocols/runtime/installation.js";
import { MiB } from "../../protocols/limits.js";
import { startStack } from "../rigs/stack.js";
import { p50, percentile, round, sampleMs, timeMs, type Benchmark } from "./harness.js";

const SAMPLES = 10_000_000;
const DEEP = 24_000_000;

/** Rows of a noisy square wave, as a scope prints them. */
function* csv(samples: number) {
  yield "TIME,CH1\n";
  const volts = Array.from({ length: 10_000 }, (_, at) =>
    ((at < 5000 ? 3.3 : 0) + Math.sin(at * at) / 20).toExponential(5),
  );
  for (let from = 0; from < samples; from += volts.length) {
    yield volts
      .map((value, at) => `${((from + at) * 1e-8 - 0.05).toExponential(7)},${value}\n`)
      .join("");
  }
}

/** Each reader runs in a fresh process, and times itself. */
async function readers(path: string, samples: number) {
  const run = async (program: string, ...args: string[]) =>
    JSON.parse((await promisify(execFile)(program, args)).stdout);
  const ours = `
    import { readWaveform } from ${JSON.stringify(pathToFileURL(builtFile("services/signals/index.js")))};
    const [start, before] = [performance.now(), process.memoryUsage.rss()];
    const { sampleCount } = await readWaveform(process.argv[1]);
    console.log(JSON.stringify([performance.now() - start, sampleCount, process.resourceUsage().maxRSS * 1024, before]));`;
  const numpy = `
import numpy, sys, time
start = time.perf_counter()
rows = numpy.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
print([(time.perf_counter() - start) * 1000, len(rows)])`;
  const rounds = [];
  for (let round = 0; round < 3; round++) {
    rounds.push([
      await run(process.execPath, "--input-type=module", "-e", ours, path),
      await run("/usr/bin/python3", "-c", numpy, path),
    ]);
  }
  if (rounds.flat().some(([, count]) => count !== samples))
    throw new Error("A reader lost samples.");
  const median = (reader: number, figure: number) =>
    p50(rounds.map((both) => both[reader][figure]));
  return {
    oursMs: median(0, 0),
    numpyMs: median(1, 0),
    peakBytes: median(0, 2),
    startBytes: median(0, 3),
  };
}

/** The time of each step that another session takes while `work` goes on. */
async function stepsDuring(stack, work: () => Promise<void>) {
  const stepper = await stack.connect();
  const program = stack.temp.write("loop.js", "var count = 0;\nwhile (true) {\n  count++;\n}\n");
  await stepper.call("debug_launch", { program });
  let isDone = false;
  const stepsMs: number[] = [];
  const stepping = async () => {
    while (!isDone) stepsMs.push(await timeMs(() => stepper.call("debug_step_over", {})));
  };
  await Promise.all([work().finally(() => (isDone = true)), stepping()]);
  await stepper.call("debug_disconnect", {});
  return stepsMs;
}

const benchmark: Benchmark = async (report) => {
  const stack = await startStack();
  try {
    const path = stack.temp.at("big.csv");
    await pipeline(csv(SAMPLES), createWriteStream(path));
    const { oursMs, numpyMs, peakBytes, startBytes } = await readers(path, SAMPLES);
    report({
      work: `Read a CSV of 10 million samples (${round(statSync(path).size / MiB)} MiB)`,
      measured: `${round(oursMs)} ms; numpy.loadtxt ${round(numpyMs)} ms (${round(numpyMs / oursMs)}x)`,
      target: "2x",
      met: 2 * oursMs <= numpyMs,
    });
    const tenth = stack.temp.at("tenth.csv");
    await pipeline(csv(SAMPLES / 10), createWriteStream(tenth));
    const { oursMs: tenthMs } = await readers(tenth, SAMPLES / 10);
    report({
      work: "The same read, beside one of a tenth the size",
      measured: `${round(oursMs / tenthMs)}x as long`,
      target: "no worse than linear",
      met: oursMs <= 10 * tenthMs,
    });
    report({
      work: "Memory that the read adds, at its peak",
      measured: `${round((peakBytes - startBytes) / (8 * SAMPLES))}x the samples as doubles; the whole process ${round(peakBytes / MiB)} MiB, ${round(peakBytes / (8 * SAMPLES))}x`,
      target: "under 3x",
      met: peakBytes - startBytes < 3 * 8 * SAMPLES,
    });

    const client = await stack.connect();
    const idleMs = await stepsDuring(stack, () => delay(2000));
    const stepsMs = await stepsDuring(stack, async () => {
      const { hash: dataFile } = await client.files.putFile("big.csv", path);
      rmSync(path);
      await client.call("data_measure", { dataFile });
      const measureMs = p50(await sampleMs(5, () => client.call("data_measure", { dataFile })));
      report({
        work: "A later data_measure of it, stored",
        measured: `${round(measureMs)} ms`,
        target: "under 300 ms",
        met: measureMs < 300,
      });
      const panMs = p50(
        await sampleMs(5, (run) =>
          client.call("data_read", { dataFile, buckets: 1000, fromS: -0.05 + run * 1e-3 }),
        ),
      );
      report({
        work: "Pan across it: data_read, 1,000 buckets",
        measured: `${round(panMs)} ms`,
        target: "under 100 ms",
        met: panMs < 100,
      });
      await captureDeep(client, report);
    });
    const p99 = percentile(stepsMs, 99);
    report({
      work: `Another session's ${round(stepsMs.length)} steps meanwhile`,
      measured: `p50 ${round(p50(stepsMs))} ms, p99 ${round(p99)} ms; with no such work, p99 ${round(percentile(idleMs, 99))} ms`,
      target: "p99 under 50 ms",
      met: p99 < 50,
    });
  } finally {
    await stack.stop();
  }
};

async function captureDeep(client, report) {
  await client.call("device_configure", {
    channels: [{ channel: 3, enabled: true }],
    depth: DEEP,
    secondsPerDiv: 0.01,
  });
  let dataFile: string;
  const captureMs = await timeMs(
    async () => ({ dataFile } = await client.call("device_capture", { channels: [3] })),
  );
  const { sampleCount, channels } = await client.call("data_measure", { dataFile });
  // A page that was lost, repeated or misplaced would break the triangle's even beat.
  const { edges } = await client.call("data_edges", {
    dataFile,
    level: 0,
    slope: "rising",
    limit: 1000,
  });
  const isEven = edges.every(
    ({ timeS }, at) => Math.abs(timeS - edges[0].timeS - at / 1000) < 1e-7,
  );
  report({
    work: "Capture 24 million points from the simulator, and store them",
    measured: `${round(captureMs)} ms; ${round(sampleCount)} samples, ${edges.length} cycles at ${round(channels[0].frequencyHz)} Hz`,
    target: "arrives whole",
    met: sampleCount === DEEP && edges.length >= 119 && isEven,
  });
}

export default benchmark;
