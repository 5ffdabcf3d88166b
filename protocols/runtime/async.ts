/** Runs jobs one at a time, in the order given. A job that fails does not stop the next. */
export class SerialQueue {
  #tail: Promise<unknown> = Promise.resolve();

  run<T>(job: () => T | Promise<T>): Promise<T> {
    const result = this.#tail.then(job);
    this.#tail = result.catch(() => undefined);
    return result;
  }
}

/** Maps `items` in order, with at most `atOnce` under way. */
export async function mapInBatches<T, R>(
  items: readonly T[],
  atOnce: number,
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  for (let at = 0; at < items.length; at += atOnce) {
    results.push(...(await Promise.all(items.slice(at, at + atOnce).map(work))));
  }
  return results;
}

export interface Deferred<T> {
  promise: Promise<T>;
  resolve: (value: T) => void;
  reject: (reason: unknown) => void;
}

/** Promise.withResolvers, which Node 20 lacks. */
export function deferred<T = void>(): Deferred<T> {
  const parts: Partial<Deferred<T>> = {};
  parts.promise = new Promise<T>((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts as Deferred<T>;
}

/** Gives up on `work` after `ms`. The work itself is not stopped. */
export async function within<T>(ms: number, work: Promise<T>, late: () => Error): Promise<T> {
  const limit = deferred<never>();
  const timer = setTimeout(() => limit.reject(late()), ms);
  try {
    return await Promise.race([work, limit.promise]);
  } finally {
    clearTimeout(timer);
  }
}

export interface RetryOptions {
  /** Counted from the first try. A try that is under way then is not cut short. */
  deadlineMs: number;
  pauseMs: number;
  /** Whether the failure may pass. Any other is thrown at once. */
  retryIf: (error: unknown) => boolean;
}

/** Tries until `attempt` succeeds. Once the deadline has passed, it throws the last failure. */
export async function retryUntil<T>(
  { deadlineMs, pauseMs, retryIf }: RetryOptions,
  attempt: () => Promise<T>,
): Promise<T> {
  const giveUpAt = performance.now() + deadlineMs;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (performance.now() > giveUpAt || !retryIf(error)) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

/** Lets callers wait for a condition that someone else makes true, then calls `notify`. */
export class Condition {
  readonly #checks = new Set<() => void>();

  get isAwaited(): boolean {
    return this.#checks.size > 0;
  }

  notify(): void {
    for (const check of this.#checks) check();
  }

  /** Resolves to whether `holds` came true before the time ran out or `signal` aborted. */
  until(holds: () => boolean, timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
    if (holds() || signal?.aborted) return Promise.resolve(holds());
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", finish);
        this.#checks.delete(check);
        resolve(holds());
      };
      const check = (): void => {
        if (holds()) finish();
      };
      const timer = setTimeout(finish, timeoutMs);
      signal?.addEventListener("abort", finish);
      this.#checks.add(check);
    });
  }
}
