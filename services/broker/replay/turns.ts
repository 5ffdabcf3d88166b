import { SerialQueue } from "../../../protocols/runtime/async.js";

/** Jobs of one key run one at a time, and never wait for those of another. */
export class Turns {
  readonly #queues = new Map<string, SerialQueue>();

  run<T>(key: string, job: () => T | Promise<T>): Promise<T> {
    const queue = this.#queues.get(key) ?? new SerialQueue();
    this.#queues.set(key, queue);
    return queue.run(job);
  }
}
