/** Timers as a browser has them: each is known by a number, and its callback gets no `this`. */
export function timerGlobals(): Record<string, unknown> {
  const cancels = new Map<unknown, () => void>();
  let lastId = 0;

  const start = <T>(
    set: (task: () => void) => T,
    clear: (timer: T) => void,
    task: () => void,
    repeats = false,
  ): number => {
    const id = ++lastId;
    const timer = set(() => {
      if (!repeats) cancels.delete(id);
      task();
    });
    cancels.set(id, () => clear(timer));
    return id;
  };
  const cancel = (id: unknown): void => {
    cancels.get(id)?.();
    cancels.delete(id);
  };

  return {
    setTimeout: (callback: unknown, ms: unknown, ...args: unknown[]) =>
      start((task) => setTimeout(task, Number(ms) || 0), clearTimeout, taskOf(callback, args)),
    setInterval: (callback: unknown, ms: unknown, ...args: unknown[]) =>
      start(
        (task) => setInterval(task, Number(ms) || 0),
        clearInterval,
        taskOf(callback, args),
        true,
      ),
    setImmediate: (callback: unknown, ...args: unknown[]) =>
      start((task) => setImmediate(task), clearImmediate, taskOf(callback, args)),
    queueMicrotask: (callback: unknown) => queueMicrotask(taskOf(callback, [])),
    clearTimeout: cancel,
    clearInterval: cancel,
    clearImmediate: cancel,
  };
}

function taskOf(callback: unknown, args: unknown[]): () => void {
  if (typeof callback !== "function") throw new TypeError("The callback must be a function.");
  return () => void Reflect.apply(callback, undefined, args);
}
