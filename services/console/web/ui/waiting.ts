import { useEffect, useState } from "preact/hooks";
import { attempt } from "./notices.js";

interface Waiting {
  start: () => void;
  /** Present while the call waits. */
  cancel: (() => void) | undefined;
}

/** A call that may wait long. The user can cancel it, and does so by leaving the view. */
export function useWaiting(work: (signal: AbortSignal) => Promise<unknown>): Waiting {
  const [current, setCurrent] = useState<AbortController>();
  useEffect(() => () => current?.abort(), [current]);
  const run = async (): Promise<void> => {
    const controller = new AbortController();
    setCurrent(controller);
    try {
      await work(controller.signal);
    } catch (thrown) {
      if (!controller.signal.aborted) throw thrown;
    } finally {
      setCurrent(undefined);
    }
  };
  return { start: () => void attempt(run), cancel: current && (() => current.abort()) };
}
