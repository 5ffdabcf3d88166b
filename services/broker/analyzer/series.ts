import type { SeriesResult } from "../../../protocols/operations/analyzer.js";

type Value = number | null;
type Span = SeriesResult["x"];

interface Point {
  index: number;
  x: Value;
  y: Value;
}

/** The least and the greatest of some points in a row. */
type Run = [low: Point, high: Point];

/** A series of any length, in bounded memory. Thinning it keeps its ends and its spikes. */
export class Series {
  readonly #label: Pick<SeriesResult, "name" | "axis">;
  readonly #maxPoints: number;
  /** Each run covers `#stride` points. */
  #runs: Run[] = [];
  #stride = 1;
  #count = 0;
  #first: Point | undefined;
  #last: Point | undefined;
  #x: Span;
  #y: Span;

  constructor(name: string, axis: string, maxPoints: number) {
    this.#label = { name, axis };
    this.#maxPoints = maxPoints;
  }

  add(x: Value, y: Value): void {
    this.#x = widened(this.#x, x);
    this.#y = widened(this.#y, y);
    const point = { index: this.#count++, x, y };
    if (this.#maxPoints === 0) return;
    this.#first ??= point;
    this.#last = point;
    if (point.index === 2 * this.#maxPoints * this.#stride) {
      this.#runs = grouped(this.#runs, this.#maxPoints);
      this.#stride *= 2;
    }
    const begun = point.index % this.#stride === 0 ? undefined : this.#runs.pop();
    this.#runs.push(begun ? joined(begun, [point, point]) : [point, point]);
  }

  result(maxPoints: number): SeriesResult {
    const room = Math.min(maxPoints, this.#maxPoints);
    const runs = this.#count <= room ? this.#runs : grouped(this.#runs, Math.floor(room / 2) - 1);
    const points = [...new Set([this.#first ?? [], this.#last ?? [], ...runs].flat())]
      .slice(0, room)
      .sort((a, b) => a.index - b.index)
      .map(({ x, y }) => [x, y]);
    return { ...this.#label, pointCount: this.#count, x: this.#x, y: this.#y, points };
  }
}

const joined = ([low, high]: Run, [otherLow, otherHigh]: Run): Run => [
  (otherLow.y ?? Infinity) < (low.y ?? Infinity) ? otherLow : low,
  (otherHigh.y ?? -Infinity) > (high.y ?? -Infinity) ? otherHigh : high,
];

/** Neighbours joined, so that `count` runs are left. There must be that many at least. */
function grouped(runs: Run[], count: number): Run[] {
  const startOf = (group: number): number => Math.floor((group * runs.length) / count);
  return Array.from({ length: count }, (_, group) =>
    runs.slice(startOf(group), startOf(group + 1)).reduce(joined),
  );
}

function widened(span: Span, value: Value): Span {
  if (value === null || (span && value >= span.min && value <= span.max)) return span;
  return { min: Math.min(span?.min ?? value, value), max: Math.max(span?.max ?? value, value) };
}
