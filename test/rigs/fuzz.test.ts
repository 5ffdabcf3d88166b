import fc from "fast-check";
import { fuzzing } from "./fuzz.js";

test("a fuzzer fails when one case among many hangs", async () => {
  let cases = 0;
  const hangsOnce = async () => void (++cases === 5 && (await new Promise(() => undefined)));
  const property = fc.asyncProperty(fc.noShrink(fc.nat()), hangsOnce);
  expect(await fc.check(property, fuzzing(10, { caseMs: 200 }))).toMatchObject({
    failed: true,
    numRuns: 5,
  });
});
