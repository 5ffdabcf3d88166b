import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { filesIn, readRecording } from "../../protocols/recording/index.js";
import { fuzzing, mutated } from "../rigs/fuzz.js";

const packed = readFileSync(`${packageRoot}/test/fixtures/format-1/session.scopebus`);

/** What was read, or the error's code. */
async function read(bytes: Buffer) {
  const parts: Uint8Array[] = [];
  async function readAll() {
    const event = (_event, stored) => void parts.push(stored);
    const header = await readRecording("fuzzed", [bytes], { event });
    for await (const { chunks } of filesIn(header, [bytes])) {
      for await (const chunk of chunks()) parts.push(chunk);
    }
  }
  return readAll().then(
    () => Buffer.concat(parts).toString("latin1"),
    (error) => (error.name === "BrokerError" ? error.code : error),
  );
}

test.each([
  ["as it is packed", mutated([packed])],
  ["within its packing", mutated([gunzipSync(packed)]).map((bytes) => gzipSync(bytes))],
])(
  "a recording that is changed %s is refused, or reads just as it did",
  async (_where, changed) => {
    const whole = await read(packed);
    expect(whole).toContain("session.ended");
    const property = fc.asyncProperty(changed, async (bytes) => {
      const outcome = await read(bytes);
      if (outcome !== whole) expect(["BAD_FILE", "VERSION_MISMATCH"]).toContain(outcome);
    });
    await fc.assert(property, fuzzing(1000));
  },
);
