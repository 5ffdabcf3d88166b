// Audit results as text, for the command line and the browser alike. Users' text stays text.
import type { AuditEvent, Holding } from "../model/audit.js";

export type Rows = string[][];

/** Control characters, and the marks that reorder or break a line without being seen. */
const UNSEEN = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

const asEscape = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** One line that a terminal shows as it is written. */
export const printable = (text: string): string =>
  text.replaceAll("\n", "\\n").replace(UNSEEN, asEscape);

/** JSON leaves some control characters raw; escaped, they still parse to the same text. */
export const jsonText = (value: unknown): string => JSON.stringify(value).replace(UNSEEN, asEscape);

export function formatDuration(ms: number): string {
  if (ms < 60_000) return `${Number((ms / 1000).toFixed(1))} s`;
  const minutes = Math.round(ms / 60_000);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const rowsOf = <T>(columns: readonly (keyof T & string)[], items: readonly T[]): Rows => [
  [...columns],
  ...items.map((item) => columns.map((column) => printable(String(item[column] ?? "")))),
];

/** The table, with a row of headings first. */
export const eventRows = (events: readonly AuditEvent[]): Rows =>
  rowsOf(["position", "at", "actor", "client", "bench", "sessionId", "type", "summary"], events);

export const holderRows = (holders: readonly Holding[]): Rows =>
  rowsOf(["bench", "user", "by", "from", "to", "heldMs", "reason"], holders);

/**
 * A spreadsheet runs a cell that begins with one of these, in its full-width form too. One set to
 * split at semicolons begins a cell after each, whatever the quotes say.
 */
const FORMULA = /(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g;

function csvCell(text: string): string {
  const inert = text.replace(FORMULA, "$1'");
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** Rows as CSV, by RFC 4180. */
export const csvText = (rows: Rows): string =>
  rows.map((row) => `${row.map(csvCell).join(",")}\r\n`).join("");
