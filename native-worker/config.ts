import { readFile } from "node:fs/promises";
import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";
import { z } from "zod";
import { BrokerError, messageOf } from "../protocols/errors.js";
import { describeIssues } from "../protocols/json.js";
import { KiB, limits } from "../protocols/limits.js";
import { decodeText } from "../protocols/text.js";
import { adapterSettings } from "./engines/adapter/settings.js";
import { comSettings } from "./engines/com/settings.js";
import { instrumentsSettings } from "./instruments/settings.js";

export const benchConfig = z.strictObject({
  tags: z.array(z.string()).default([]),
  /** The engine of a launch that names none. */
  defaultEngine: z.string().optional(),
  spoolBytes: z
    .int()
    .min(64 * KiB)
    .default(limits.spoolBytes),
  ...adapterSettings,
  ...comSettings,
  ...instrumentsSettings,
});
export type BenchConfig = z.output<typeof benchConfig>;

/** Reads a bench's configuration: JSON with comments. With no file, every default holds. */
export async function loadBenchConfig(file?: string): Promise<BenchConfig> {
  if (file === undefined) return benchConfig.parse({});
  const bad = (why: string): BrokerError =>
    new BrokerError("BAD_FILE", `The bench configuration ${file} cannot be used: ${why}.`, {
      remedy: `It is JSON with comments, and its keys are: ${Object.keys(benchConfig.shape).join(", ")}.`,
    });

  const bytes = await readFile(file).catch((error: unknown) => {
    throw bad(messageOf(error));
  });
  const text = decodeText(bytes, file);
  const errors: ParseError[] = [];
  const json: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split("\n").length;
    throw bad(`${printParseErrorCode(errors[0].error)} on line ${line}`);
  }
  const parsed = benchConfig.safeParse(json ?? {});
  if (!parsed.success) throw bad(describeIssues(parsed.error));
  return parsed.data;
}
