import { useLayoutEffect, useState } from "preact/hooks";

/** Something that components draw, and that changes outside of them. */
export class Observable {
  readonly #listeners = new Set<() => void>();

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  protected changed(): void {
    this.#listeners.forEach((listener) => listener());
  }
}

export class Store<T> extends Observable {
  #value: T;

  constructor(value: T) {
    super();
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set(value: T): void {
    if (value === this.#value) return;
    this.#value = value;
    this.changed();
  }
}

/** Draws the component again whenever `source` changes. */
export function useObserved<O extends Observable>(source: O): O {
  const [, setCount] = useState(0);
  useLayoutEffect(() => source.subscribe(() => setCount((count) => count + 1)), [source]);
  return source;
}

export const useStore = <T>(store: Store<T>): T => useObserved(store).value;
