import { prefixFor } from "../format.js";

/** Maps values onto pixels. */
export class Scale {
  constructor(
    readonly min: number,
    readonly max: number,
    readonly fromPx: number,
    readonly toPx: number,
  ) {}

  /** A value beyond either end, such as an over-range sample, is drawn at that end. */
  px(value: number): number {
    const share = Math.min(1, Math.max(0, (value - this.min) / (this.max - this.min)));
    return Number((this.fromPx + share * (this.toPx - this.fromPx)).toFixed(1));
  }

  /** Round values, at least `spacingPx` apart, labelled with one prefix and as many digits as tell them apart. */
  ticks(unit: string, spacingPx: number): { px: number; label: string }[] {
    const least = ((this.max - this.min) * spacingPx) / Math.abs(this.toPx - this.fromPx);
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * ([1, 2, 5].find((multiple) => multiple * decade >= least) ?? 10);
    const { prefix, factor } = prefixFor(Math.max(Math.abs(this.min), Math.abs(this.max)), unit);
    const decimals = Math.min(12, Math.max(0, -Math.floor(Math.log10(step / factor) + 1e-9)));
    const first = Math.ceil(this.min / step - 1e-9);
    const count = Math.min(50, Math.floor(this.max / step + 1e-9) - first + 1);
    return Array.from({ length: count }, (_, at) => (first + at) * step).map((value) => ({
      px: Math.round(this.px(value)),
      label: `${(value / factor).toFixed(decimals)} ${prefix}${unit}`,
    }));
  }
}
