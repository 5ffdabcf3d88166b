import type { RunCall } from "./calls/call.js";

/** What a rerun makes its calls through. */
export interface Parts {
  router: { run: RunCall };
}
