// What copying the log costs a step, and how fast the copy is verified and searched.
import { config } from "../audit/rig.js";
import { startStack } from "../rigs/stack.js";
import { p50, round, sampleMs, timeMs, type Benchmark } from "./harness.js";

const ROUNDS = 8;
const STEPS = 250;

async function pausedOn(args: string[]) {
  const stack = await startStack({ config, args });
  const client = await stack.connect();
  await client.call("debug_launch", { program: stack.temp.write("a.txt", ""), engine: "alone" });
  return { stack, client, times: [] as number[] };
}

const run: Benchmark = async (report) => {
  const [audited, bare] = [await pausedOn([]), await pausedOn(["--no-audit"])];
  try {
    // By turns, so that both meet the same load.
    for (let turn = 0; turn < ROUNDS; turn++) {
      for (const { client, times } of [audited, bare]) {
        times.push(...(await sampleMs(STEPS, () => client.call("debug_step_over", {}))));
      }
    }
    const [withMs, withoutMs] = [p50(audited.times), p50(bare.times)];
    report({
      work: "A step while the log is being copied",
      measured: `${round(withMs)} ms at p50; with no audit service, ${round(withoutMs)} ms`,
      target: "adds under 20%",
      met: withMs < withoutMs * 1.2,
    });

    let verdict;
    const verifyMs = await timeMs(
      async () => (verdict = await audited.client.call("audit_verify", {})),
    );
    const writtenMs = audited.times.reduce((sum, ms) => sum + ms);
    report({
      work: "Verifying the log against its copy",
      measured: `${round((verdict.events / verifyMs) * 1000)} events/s, ${round(writtenMs / verifyMs)} times as fast as steps wrote them`,
      target: "faster than they were written",
      met: verdict.ok && verifyMs < writtenMs,
    });
  } finally {
    await Promise.all([audited.stack.stop(), bare.stack.stop()]);
  }
};

export default run;
