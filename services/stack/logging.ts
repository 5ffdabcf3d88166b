import { destination, pino, stdTimeFunctions } from "pino";
import type { Logger } from "../../protocols/runtime/logger.js";

/** One JSON object a line, on standard error. */
export function createLogger(service: string, level: string): Logger {
  const options = {
    level,
    base: { service, pid: process.pid },
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (name: string) => ({ level: name }) },
  };
  return pino(options, destination({ fd: 2, sync: true }));
}
