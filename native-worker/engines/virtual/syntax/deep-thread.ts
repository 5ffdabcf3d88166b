// A thread with a large stack, for a script that is too deep to be parsed on the worker's.
import { parentPort, workerData } from "node:worker_threads";
import { analyse, type Source } from "./analysis.js";

parentPort?.postMessage(analyse(workerData as Source));
