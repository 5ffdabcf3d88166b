// Our lines and columns start at 1; a host's start where its profile says.
import type { Position } from "../../../protocols/model/debug.js";
import type { Profile } from "./profile.js";
import { integerOf, textOf } from "./tables.js";

export const toHost = (
  { lineBase = 1, columnBase }: Profile,
  { line, column = 1 }: { line: number; column?: number },
): { line: number; column: number } => ({
  line: line - 1 + lineBase,
  column: column - 1 + columnBase,
});

export const fromHost = (
  { lineBase = 1, columnBase }: Profile,
  given: { source?: unknown; line?: unknown; column?: unknown },
  usualSource: string,
): Position => ({
  source: textOf(given.source) || usualSource,
  line: (integerOf(given.line) ?? lineBase) + 1 - lineBase,
  column: (integerOf(given.column) ?? columnBase) + 1 - columnBase,
});
