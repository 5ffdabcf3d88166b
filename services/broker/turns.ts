/** Jobs of one key run one at a time, and never wait for those of another. */
export class Turns {
  /** Each key's last job. A key is forgotten when it has none left. */
  readonly #last = new Map<string, Promise<unknown>>();

  run<T>(key: string, job: () => Promise<T>): Promise<T> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(job);
    const done: Promise<unknown> = result
      .catch(() => undefined)
      .then(() => this.#last.get(key) === done && this.#last.delete(key));
    this.#last.set(key, done);
    return result;
  }
}
