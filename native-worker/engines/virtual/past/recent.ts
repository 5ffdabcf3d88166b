/** The values that were last used, by key. */
export class Recent<T> {
  readonly #values = new Map<string, T>();
  readonly #size: number;

  constructor(size: number) {
    this.#size = size;
  }

  has(key: string): boolean {
    return this.#values.has(key);
  }

  get(key: string): T | undefined {
    return this.#values.get(key);
  }

  set(key: string, value: T): T {
    this.#values.delete(key);
    this.#values.set(key, value);
    const [oldest] = this.#values.keys();
    if (this.#values.size > this.#size) this.#values.delete(oldest as string);
    return value;
  }

  async take(key: string, make: () => Promise<T>): Promise<T> {
    return this.set(key, this.#values.get(key) ?? (await make()));
  }
}
