import { dirname, resolve } from "node:path";
import { z } from "zod";
import { KiB, limits } from "../protocols/limits.js";
import { engineSettings } from "./engines/index.js";
import { instrumentsSettings } from "./instruments/settings.js";
import { readSettingsFile } from "./settings-file.js";

export const benchConfig = z.strictObject({
  tags: z.array(z.string()).default([]),
  /** The engine of a launch that names none. */
  defaultEngine: z.string().optional(),
  spoolBytes: z
    .int()
    .min(64 * KiB)
    .default(limits.spoolBytes),
  /** The most statements that recordSteps records in one session. */
  recordedSteps: z.int().min(1).default(limits.recordedSteps),
  ...engineSettings,
  ...instrumentsSettings,
});
export type BenchConfig = z.output<typeof benchConfig>;

/** Reads a bench's configuration: JSON with comments. With no file, every default holds. */
export async function loadBenchConfig(file?: string): Promise<BenchConfig> {
  if (file === undefined) return benchConfig.parse({});
  const config = await readSettingsFile(file, benchConfig, {
    what: "The bench configuration",
    remedy: `It is JSON with comments, and its keys are: ${Object.keys(benchConfig.shape).join(", ")}.`,
  });
  // A worker that starts at log-on has no working folder to speak of.
  const { com } = config;
  if (/[\\/.]/.test(com.profile)) com.profile = resolve(dirname(file), com.profile);
  for (const signal of Object.values(config.instruments).flatMap(({ signals }) => signals ?? []))
    if (signal.kind === "file") signal.path = resolve(dirname(file), signal.path);
  return config;
}
