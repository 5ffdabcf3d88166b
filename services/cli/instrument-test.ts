import type { Client } from "../client/index.js";
import { table } from "./table.js";

export interface TestFlags {
  bench?: string;
  channel: number;
  out?: string;
}

/** Prints what passed, saves the transcript, and gives the exit code. */
export async function testInstrument(
  client: Client,
  instrument: string,
  { bench, channel, out = `${instrument}.transcript.jsonl` }: TestFlags,
): Promise<number> {
  console.error(`Testing ${instrument}. Channel ${channel} should be on its calibration terminal.`);
  const result = await client.call("device_test", { bench, instrument, channel });
  const { identity, dialect, checks } = result;
  const count = (wanted: string): number => checks.filter((c) => c.outcome === wanted).length;
  console.log(`${identity}, in the dialect ${dialect}\n`);
  console.log(table(checks.map(({ outcome, name, detail = "" }) => [outcome, name, detail])));
  console.log(
    `\n${count("passed")} passed, ${count("failed")} failed, ${count("skipped")} skipped.`,
  );
  await client.files.getFile(result.transcript, out);
  console.log(`The transcript is in ${out}. It has no serial number and no address.`);
  return count("failed") > 0 || count("passed") === 0 ? 1 : 0;
}
