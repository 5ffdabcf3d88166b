import type { ScriptChannel } from "./channel.js";

interface Timer {
  task(): void;
  /** Undefined for an immediate. */
  ms: number | undefined;
  repeats: boolean;
  cancel?(): void;
}

/** Timers as a browser has them: each is known by a number, and its callback gets no `this`. */
export class Timers {
  readonly #channel: ScriptChannel;
  readonly #timers = new Map<unknown, Timer>();
  #lastId = 0;

  constructor(channel: ScriptChannel) {
    this.#channel = channel;
  }

  get globals(): Record<string, unknown> {
    const cancel = (id: unknown): void => {
      this.#timers.get(id)?.cancel?.();
      this.#timers.delete(id);
    };
    const delayed =
      (repeats: boolean) =>
      (callback: unknown, ms: unknown, ...args: unknown[]) =>
        this.#add({ task: taskOf(callback, args), ms: Number(ms) || 0, repeats });
    return {
      setTimeout: delayed(false),
      setInterval: delayed(true),
      setImmediate: (callback: unknown, ...args: unknown[]) =>
        this.#add({ task: taskOf(callback, args), ms: undefined, repeats: false }),
      queueMicrotask: (callback: unknown) => queueMicrotask(taskOf(callback, [])),
      clearTimeout: cancel,
      clearInterval: cancel,
      clearImmediate: cancel,
    };
  }

  /** Fires the timers in their recorded order, with no waiting, for as long as there is a playback. */
  playBack(): void {
    setImmediate(() => {
      const id = this.#channel.playback?.nextTimer((each) => this.#timers.has(each));
      if (id === undefined) return;
      this.playBack();
      this.#fire(id);
    });
  }

  /** Starts the timers that were set during the playback. */
  startAll(): void {
    for (const [id, timer] of this.#timers) this.#start(id as number, timer);
  }

  #add(timer: Timer): number {
    this.#timers.set(++this.#lastId, timer);
    if (!this.#channel.playback) this.#start(this.#lastId, timer);
    return this.#lastId;
  }

  #start(id: number, timer: Timer): void {
    const fire = (): void => this.#fire(id);
    if (timer.ms === undefined) {
      const immediate = setImmediate(fire);
      timer.cancel = () => clearImmediate(immediate);
    } else {
      const timeout = (timer.repeats ? setInterval : setTimeout)(fire, timer.ms);
      timer.cancel = () => clearTimeout(timeout);
    }
  }

  #fire(id: number): void {
    const { task, repeats } = this.#timers.get(id) as Timer;
    if (!repeats) this.#timers.delete(id);
    this.#channel.log(["timer", id]);
    this.#channel.counter.idle();
    task();
  }
}

function taskOf(callback: unknown, args: unknown[]): () => void {
  if (typeof callback !== "function") throw new TypeError("The callback must be a function.");
  return () => void Reflect.apply(callback, undefined, args);
}
