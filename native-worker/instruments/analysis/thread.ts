import type { Args } from "../../../protocols/operations/index.js";
import { serveJobs } from "../../../protocols/runtime/job-thread.js";
import { analyse } from "../../../services/signals/index.js";
import { waveformOf, type CodedCapture } from "./coded.js";
import { judge } from "./judge.js";
import { amplitudes, measure } from "./measurements.js";

const jobs = {
  measure,
  judge,
  amplitudes: (capture: CodedCapture) => Promise.resolve(amplitudes(capture)),
  edges: (capture: CodedCapture, query: Omit<Args<"data_edges">, "dataFile">) =>
    analyse("data_edges", waveformOf(capture), query, ""),
};
export type Jobs = typeof jobs;

export interface Job {
  name: keyof Jobs;
  capture: CodedCapture;
  question: unknown;
}

serveJobs<Job, unknown>(({ name, capture, question }) => jobs[name](capture, question as never));
