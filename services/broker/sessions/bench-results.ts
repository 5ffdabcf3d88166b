import { BrokerError } from "../../../protocols/errors.js";
import { limits } from "../../../protocols/limits.js";
import type { Result } from "../../../protocols/operations/index.js";

export const MAIN_THREAD = { id: 1, name: "script" };

export function sourceResult(source: string, whole: string): Result<"debug_source"> {
  const text = whole.slice(0, limits.messageBytes / 8);
  return { source, text, omittedChars: whole.length - text.length || undefined };
}

export const noSuchSource = (source: string, known: readonly string[]): BrokerError =>
  new BrokerError("NOT_FOUND", `${source} is not one of the session's sources.`, {
    remedy: `They are: ${known.slice(0, 20).join(", ") || "on the bench alone"}.`,
  });
