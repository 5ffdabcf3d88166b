import type { WindowName } from "../../../protocols/operations/data.js";

export interface Window {
  /** The weights of cosines with alternating signs. Their number is the main lobe's half-width in bins. */
  terms: number[];
  /** No side lobe this many bins from a tone is higher, as a share of the tone. */
  leakage(bins: number): number;
}

export const windows: Record<WindowName, Window> = {
  rectangular: { terms: [1], leakage: (bins) => 0.33 / bins },
  hann: { terms: [0.5, 0.5], leakage: (bins) => 0.43 / bins ** 3 },
  blackman: { terms: [0.42, 0.5, 0.08], leakage: (bins) => 0.14 / bins ** 3 },
  flattop: {
    terms: [0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368],
    leakage: (bins) => Math.min(1e-4, 1e-3 / bins),
  },
};

export function weightsOf({ terms }: Window, length: number): Float64Array {
  const weights = new Float64Array(length);
  terms.forEach((term, order) => {
    const [gain, step] = [order % 2 ? -term : term, (2 * Math.PI * order) / length];
    for (let at = 0; at < length; at++) (weights[at] as number) += gain * Math.cos(step * at);
  });
  return weights;
}
