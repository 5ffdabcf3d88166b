import { runChaos } from "./run.js";

const LIMIT_MS = 400_000;

test.concurrent(
  "a short run of faults breaks no invariant",
  async () => {
    const { violations, turns } = await runChaos({ seed: 1, faults: 12 });
    expect(violations).toEqual([]);
    expect(turns).toBeGreaterThanOrEqual(24);
  },
  LIMIT_MS,
);

test.concurrent.each([
  ["deduplication", "lose an acknowledgement"],
  ["spool", "lose a report"],
] as const)(
  "with the %s switched off, the checker fails and names the seed",
  async (sabotage, fault) => {
    const { violations } = await runChaos({ seed: 2, faults: 4, only: [fault], sabotage });
    expect(violations).toContainEqual(expect.stringMatching(/^seed 2: \([234]\)/));
  },
  LIMIT_MS,
);
