import { messageOf } from "../../protocols/errors.js";
import type { Logger } from "../../protocols/runtime/logger.js";
import type { HostProgram } from "./host-program.js";

const LOOK_MS = 100;
/** Listing processes costs far more than listing windows. */
const LOOKS_PER_SEARCH = 5;

/**
 * Shows `look` the host program's processes ten times a second, never overlapping. Polling misses
 * nothing that waits for an answer, and needs no hook in another program. Gives a way to stop.
 */
export function watchHost(
  host: HostProgram,
  logger: Logger,
  look: (pids: number[]) => Promise<void>,
): () => void {
  let pids: number[] = [];
  let looks = 0;
  let stopped = false;

  const tick = async (): Promise<void> => {
    try {
      if (looks++ % LOOKS_PER_SEARCH === 0) pids = await host.pids();
      if (!stopped) await look(pids);
    } catch (error) {
      logger.debug({ error: messageOf(error) }, "could not look at the host program");
    }
    if (!stopped) setTimeout(() => void tick(), LOOK_MS).unref();
  };
  void tick();
  return () => void (stopped = true);
}
