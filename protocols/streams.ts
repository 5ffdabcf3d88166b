import { log } from "./subjects.js";
import type { StreamSpec } from "./transport/stream.js";

/** The streams of the CORE account. */
export const streams = {
  /** The truth. */
  log: { name: "LOG", subjects: log.all, announce: true },
  /** Files by hash. */
  files: { name: "FILES", subjects: "files.>" },
  /** What is derived from the log so that it need not be read whole. It can be rebuilt. */
  index: { name: "INDEX", subjects: "index.>", lastOnly: true },
} satisfies Record<string, StreamSpec>;
