import type { Progress } from "../../protocols/model/bench.js";

export interface ProgressRelay {
  onProgress(progress: Progress): void;
  stop(): void;
}

type Notify = (params: { progress: number; total?: number; message?: string }) => void;

const TICK_MS = 1_000;

/**
 * MCP's progress must only grow. A wait therefore counts its milliseconds, with what the bench
 * says as the message; that also keeps a client from timing out on a script that is silent.
 */
export function relayProgress(notify: Notify, waitMs: number | undefined): ProgressRelay {
  let last = -1;
  const send: Notify = (params) => {
    if (params.progress <= last) return;
    last = params.progress;
    notify(params);
  };
  if (waitMs === undefined) {
    return { onProgress: ({ done, ...rest }) => send({ progress: done, ...rest }), stop() {} };
  }

  const startMs = performance.now();
  let message = "Waiting";
  const tick = (): void => {
    const progress = performance.now() - startMs;
    send({ progress: Math.ceil(progress), total: Math.max(waitMs, Math.ceil(progress)), message });
  };
  const timer = setInterval(tick, TICK_MS);
  return {
    onProgress(progress) {
      const count = progress.total ? ` (${progress.done} of ${progress.total})` : "";
      message = `${progress.message ?? "Working"}${count}`;
      tick();
    },
    stop: () => clearInterval(timer),
  };
}
