export interface Figure {
  work: string;
  /** What was measured, with its unit and what it is compared with. */
  measured: string;
  target: string;
  met: boolean;
}

export type Benchmark = (report: (figure: Figure) => void) => Promise<void>;

export async function timeMs(work: () => unknown) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The time of each of `count` runs, one after another. */
export async function sampleMs(count: number, work: (run: number) => unknown) {
  const times: number[] = [];
  for (let run = 0; run < count; run++) times.push(await timeMs(() => work(run)));
  return times;
}

export function percentile(values: number[], p: number) {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor((sorted.length * p) / 100))];
}

export const p50 = (values: number[]) => percentile(values, 50);

export const round = (value: number) => Number(value.toPrecision(3)).toLocaleString("en");

/** The times of each piece of work, run by turns so that all of them meet the same load. */
export async function byTurns<Name extends string>(
  { turns, runs = 1 }: { turns: number; runs?: number },
  works: Record<Name, () => unknown>,
) {
  const times = {} as Record<Name, number[]>;
  for (let turn = 0; turn < turns; turn++) {
    for (const name in works) (times[name] ??= []).push(...(await sampleMs(runs, works[name])));
  }
  return times;
}

export const range = (length: number) => Array.from({ length }, (_, at) => at);
