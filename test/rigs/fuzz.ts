import fc from "fast-check";

/**
 * The same cases on every run. FUZZ_SEED tries others, and ten times as many. Each case has a time
 * limit, and the run has none: fast-check passes a run that it cuts short, even in a case that hangs.
 */
export function fuzzing(runs: number, { caseMs = 10_000 } = {}) {
  const seed = process.env.FUZZ_SEED;
  return {
    seed: Number(seed ?? 1),
    numRuns: seed ? 10 * runs : runs,
    timeout: caseMs,
  };
}

const telling = [
  ...'\n\r\t ,;."#-+e09\0',
  "\xff\xff\xff\xff",
  "1e999",
  "1e-999",
  "NaN",
  "9".repeat(30),
  "#9",
  "#0",
];

/** One of `samples`, with a few runs of bytes cut out, put in or overwritten. */
export function mutated(samples: Buffer[]) {
  const insertion = fc.oneof(
    fc.constantFrom("", ...telling).map((text) => Buffer.from(text, "latin1")),
    fc.uint8Array({ maxLength: 4 }),
  );
  const edit = fc.tuple(fc.nat(9999), fc.constantFrom(0, 1, 1, 4, 20, 10_000), insertion);
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 4 }))
    .map(([sample, edits]) =>
      edits.reduce((bytes, [place, cut, inserted]) => {
        const at = place % (bytes.length + 1);
        return Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + cut)]);
      }, sample),
    );
}
