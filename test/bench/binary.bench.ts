// Opening and measuring a maker's binary file, beside numpy on the same file.
import { execFile } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { builtFile } from "../../protocols/runtime/installation.js";
import { TempFolder } from "../rigs/temp.js";
import { longKeys } from "../signals/makers-files.js";
import { p50, round, type Benchmark } from "./harness.js";

const SAMPLES = 50_000_000;
const BLOCK = 1_000_000;

/** A Tektronix .isf of a noisy square wave, in 16-bit codes. Gives where the samples start. */
function writeIsf(path: string, samples: number) {
  const head = `${longKeys.replace("MSB", "LSB")} #9${String(2 * samples).padStart(9, "0")}`;
  const codes = new Int16Array(BLOCK).map(
    (_, at) => (at % 10_000 < 5000 ? 9000 : 0) + 200 * Math.sin(at * at),
  );
  writeFileSync(path, head);
  for (let from = 0; from < samples; from += BLOCK) appendFileSync(path, codes);
  return head.length;
}

const ours = `
  import { analyse, readWaveform } from ${JSON.stringify(pathToFileURL(builtFile("services/signals/index.js")))};
  const start = performance.now();
  const { channels } = await analyse("data_measure", await readWaveform(process.argv[1]), {}, "");
  console.log(JSON.stringify([performance.now() - start, channels[0].rms]));`;

const numpy = `
import numpy, sys, time
start = time.perf_counter()
volts = (numpy.fromfile(sys.argv[1], "<i2", offset=int(sys.argv[2])) - 2) * 0.5 + 10
figures = volts.min(), volts.max(), volts.mean(), numpy.sqrt(numpy.mean(volts * volts))
print([(time.perf_counter() - start) * 1000, float(figures[3])])`;

const run = async (program: string, ...args: string[]) =>
  JSON.parse((await promisify(execFile)(program, args)).stdout);

/** Each reader runs in a fresh process, and times itself. */
async function timesFor(path: string, samples: number) {
  const offset = writeIsf(path, samples);
  const [oursMs, numpyMs]: number[][] = [[], []];
  for (let turn = 0; turn < 3; turn++) {
    const [ms, rms] = await run(process.execPath, "--input-type=module", "-e", ours, path);
    const [peerMs, peerRms] = await run("/usr/bin/python3", "-c", numpy, path, String(offset));
    if (Math.abs(rms / peerRms - 1) > 1e-9) throw new Error("The two readers disagree.");
    oursMs.push(ms);
    numpyMs.push(peerMs);
  }
  return { oursMs: p50(oursMs), numpyMs: p50(numpyMs) };
}

const benchmark: Benchmark = async (report) => {
  const temp = new TempFolder();
  try {
    const tenth = await timesFor(temp.at("record.isf"), SAMPLES / 10);
    const { oursMs, numpyMs } = await timesFor(temp.at("record.isf"), SAMPLES);
    report({
      work: "Open and measure a binary file of 50 million samples",
      measured: `${round(oursMs)} ms, ${round(oursMs / numpyMs)}x the ${round(numpyMs)} ms of numpy.fromfile with min, max, mean and rms; ${round(oursMs / tenth.oursMs)}x the time for a tenth`,
      target: "Within 2x of numpy, and no worse than linear",
      met: oursMs <= 2 * numpyMs && oursMs <= 10 * tenth.oursMs,
    });
  } finally {
    temp.remove();
  }
};
export default benchmark;
