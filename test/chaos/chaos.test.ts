import { violationsIn, type Evidence } from "./checker.js";
import { runChaos } from "./run.js";

const LIMIT_MS = 400_000;

/** Changes the first event of a type that passes the test. */
const alter =
  (type: string, change: (event: any) => unknown, passes = (_event: any) => true) =>
  ({ stream }: Evidence) => {
    const message = stream.find(({ text }) => {
      const event = JSON.parse(text);
      return event.type === type && passes(event);
    });
    const event = JSON.parse(message.text);
    change(event);
    message.text = JSON.stringify(event);
  };

/** One lie for each invariant, told about a run that was sound. */
const forgeries: Record<number, (evidence: Evidence) => unknown> = {
  1: ({ answers }) =>
    answers.push({
      user: "agent",
      operation: "debug_launch",
      tookMs: 1,
      result: { sessionId: "x" },
    }),
  2: alter("stopped", ({ data }) => (data.locals = [{ name: "n", value: "7" }])),
  3: alter(
    "output",
    ({ data }) => data.entries.shift(),
    ({ data }) => data.entries[0].text === "1:0\n",
  ),
  4: alter("session.started", (event) => (event.type = "resumed")),
  5: ({ auditLines }) =>
    auditLines.splice(
      auditLines.findIndex((line) => line.startsWith('{"position"')),
      1,
    ),
  6: ({ stream }) => {
    const at = stream.findIndex(({ text }) => JSON.parse(text).type === "lease.granted");
    stream.splice(at, 0, stream[at]);
  },
  7: ({ answers }) => (answers[0].error = "HUNG"),
};

test.concurrent(
  "a short run of faults breaks no invariant, and a forgery of its evidence breaks each",
  async () => {
    const { violations, turns, evidence } = await runChaos({ seed: 1, faults: 12 });
    expect(violations).toEqual([]);
    expect(turns).toBeGreaterThanOrEqual(24);
    expect(evidence.answers.some(({ user, error }) => user === "editor" && !error)).toBe(true);

    for (const [invariant, forge] of Object.entries(forgeries)) {
      const forged = structuredClone(evidence);
      forge(forged);
      expect(violationsIn(forged)).toContainEqual(expect.stringMatching(`^\\(${invariant}\\)`));
    }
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
