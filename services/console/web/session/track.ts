/** How many of the first `length` items satisfy `holds`, which is true up to some point. */
export function countWhile(length: number, holds: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Every value that one thing has had, so that any moment's is a binary search away. */
export class Track<T> {
  readonly #seqs = [0];
  readonly #values: T[];

  constructor(initial: T) {
    this.#values = [initial];
  }

  get latest(): T {
    return this.#values.at(-1) as T;
  }

  set(seq: number, value: T): void {
    if (value === this.latest) return;
    this.#seqs.push(seq);
    this.#values.push(value);
  }

  at(seq: number): T {
    const seqs = this.#seqs;
    return this.#values[
      countWhile(seqs.length, (index) => (seqs[index] as number) <= seq) - 1
    ] as T;
  }
}
