import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { z } from "zod";
import { BrokerError, messageOf } from "../protocols/errors.js";
import { describeIssues } from "../protocols/runtime/json.js";
import { parseJsonc } from "../protocols/text/jsonc.js";
import { decodeText } from "../protocols/text/decode.js";

/** Reads a file of JSON with comments. An empty one counts as `{}`. */
export async function readSettingsFile<S extends z.ZodType>(
  file: string,
  schema: S,
  { what, remedy }: { what: string; remedy: string },
): Promise<z.output<S>> {
  const bad = (why: string, advice = remedy): BrokerError =>
    new BrokerError("BAD_FILE", `${what} ${file} cannot be used: ${why}.`, { remedy: advice });

  const bytes = await readFile(file).catch((error: unknown) => {
    throw bad(messageOf(error), `Check that ${resolve(file)} is a file that you may read.`);
  });
  const json = parseJsonc(decodeText(bytes, file), bad);
  const parsed = schema.safeParse(json ?? {});
  if (!parsed.success) throw bad(describeIssues(parsed.error));
  return parsed.data;
}
