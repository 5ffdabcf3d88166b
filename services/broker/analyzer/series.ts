import type { SeriesResult } from "../../../protocols/operations/analyzer.js";

type Value = number | null;
type Span = SeriesResult["x"];

/** A series of any length, in bounded memory. */
export class Series {
  readonly #label: Pick<SeriesResult, "name" | "axis">;
  readonly #maxPoints: number;
  /** Every `#stride`th point. */
  #kept: Value[][] = [];
  #stride = 1;
  #count = 0;
  #x: Span;
  #y: Span;

  constructor(name: string, axis: string, maxPoints: number) {
    this.#label = { name, axis };
    this.#maxPoints = maxPoints;
  }

  add(x: Value, y: Value): void {
    this.#x = widened(this.#x, x);
    this.#y = widened(this.#y, y);
    if (this.#count++ % this.#stride !== 0 || this.#maxPoints === 0) return;
    if (this.#kept.push([x, y]) <= 2 * this.#maxPoints) return;
    this.#kept = this.#kept.filter((_, index) => index % 2 === 0);
    this.#stride *= 2;
  }

  result(maxPoints: number): SeriesResult {
    const length = Math.min(maxPoints, this.#maxPoints, this.#kept.length);
    const step = (this.#kept.length - 1) / Math.max(1, length - 1);
    const points = Array.from({ length }, (_, index) => this.#kept[Math.round(index * step)] ?? []);
    return { ...this.#label, pointCount: this.#count, x: this.#x, y: this.#y, points };
  }
}

function widened(span: Span, value: Value): Span {
  if (value === null || (span && value >= span.min && value <= span.max)) return span;
  return { min: Math.min(span?.min ?? value, value), max: Math.max(span?.max ?? value, value) };
}
