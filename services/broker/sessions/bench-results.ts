import { z } from "zod";
import { BrokerError } from "../../../protocols/errors.js";
import { limits } from "../../../protocols/limits.js";
import * as debug from "../../../protocols/model/debug.js";
import type { Result } from "../../../protocols/operations/index.js";

/** The results of commands, as benches give them and the log keeps them. */
export const benchResults = {
  stackTrace: z.object({ frames: z.array(debug.benchFrame), total: z.int() }),
  scopes: z.array(debug.scope),
  variables: debug.variablePage,
  evaluate: debug.evaluation,
  threads: z.array(debug.thread),
  source: z.string(),
};

export const MAIN_THREAD = { id: 1, name: "script" };

export function sourceResult(source: string, whole: string): Result<"debug_source"> {
  const text = whole.slice(0, limits.messageBytes / 8);
  return { source, text, omittedChars: whole.length - text.length || undefined };
}

export const noSuchSource = (source: string, known: readonly string[]): BrokerError =>
  new BrokerError("NOT_FOUND", `${source} is not one of the session's sources.`, {
    remedy: `They are: ${known.slice(0, 20).join(", ") || "on the bench alone"}.`,
  });
