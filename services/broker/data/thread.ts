// The thread in which waveforms are parsed, kept and analysed, so that no session waits for that.
import { createWriteStream } from "node:fs";
import { LRUCache } from "lru-cache";
import { limits } from "../../../protocols/limits.js";
import { readOptions } from "../../../protocols/model/signals.js";
import { serveJobs } from "../../../protocols/runtime/job-thread.js";
import { baseName, extensionOf } from "../../../protocols/text/paths.js";
import {
  analyse,
  bytesOf,
  compareWithPicture,
  readWaveform,
  referToExport,
  select,
  spanOf,
  writeCsv,
  type Waveform,
} from "../../signals/index.js";
import type { Input, Job } from "./analysis-thread.js";

const parsed = new LRUCache<string, Waveform>({
  max: 32,
  maxSize: limits.waveformCacheBytes,
  // A waveform larger than the cache is still kept, alone, since a caller is looking at it.
  sizeCalculation: (waveform) => Math.min(limits.waveformCacheBytes, bytesOf(waveform)),
});

/** Undefined if the waveform was not kept, and the input has no copy to read. */
async function waveformOf({ file, copy }: Input, args: object): Promise<Waveform | undefined> {
  const options = readOptions.parse(args);
  const key = JSON.stringify([file.hash, extensionOf(file.path), options]);
  const kept = parsed.get(key);
  if (kept || copy === undefined) return kept;
  const waveform = await readWaveform(copy, { ...options, name: file.path });
  parsed.set(key, waveform);
  return waveform;
}

async function run(job: Job): Promise<object | undefined> {
  const { file } = job;
  if (job.operation === "data_compare") {
    const a = await waveformOf(job, {}).catch(referToExport);
    const b = a && (await waveformOf(job.b, {}).catch(referToExport));
    if (!a || !b) return undefined;
    const titles: [string, string] = [baseName(file.path), baseName(job.b.file.path)];
    return compareWithPicture(a, b, job.args, titles);
  }
  const waveform = await waveformOf(job, job.args);
  if (!waveform) return undefined;
  if (job.operation !== "data_export") {
    return analyse(job.operation, waveform, job.args, baseName(file.path));
  }
  const selected = select(waveform, job.args);
  await writeCsv(selected, createWriteStream(job.output, { mode: 0o600 }));
  return spanOf(selected);
}

serveJobs(run);
