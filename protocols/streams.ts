import { log } from "./subjects.js";
import type { StreamSpec } from "./transport/stream.js";

/** The streams of the CORE account. */
export const streams = {
  /** The truth. When it is full, a token can still be revoked, and room still be made. */
  log: { name: "LOG", subjects: log.all, announce: true, exempt: [log.access, log.system] },
  /** Files by hash. */
  files: { name: "FILES", subjects: "files.>" },
  /** What saves reading the log whole, and where open replays stand. No event is only here. */
  index: { name: "INDEX", subjects: "index.>", lastOnly: true },
} satisfies Record<string, StreamSpec>;
