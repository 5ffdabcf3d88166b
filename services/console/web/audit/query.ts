// From the filters in the address to audit_query, and to a file.
import { csvText } from "../../../../protocols/text/audit-export.js";
import { asJsonList, asRows, auditPages } from "../../../../protocols/text/audit-pages.js";
import type { Input } from "../../../../protocols/operations/index.js";
import { call } from "../lib/api.js";
import { save } from "../lib/files.js";

export type Filter = Input<"audit_query">;

/** As a datetime-local field holds it. */
export const localTime = (ms: number): string =>
  new Date(ms - new Date(ms).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

export function filterOf(query: URLSearchParams): Filter {
  const text = (name: string): string | undefined => query.get(name)?.trim() || undefined;
  // A field gives local time, with no zone. What is no time is left for the broker to refuse.
  const time = (name: string): string | undefined =>
    Number.isNaN(Date.parse(text(name) ?? ""))
      ? text(name)
      : new Date(text(name) ?? "").toISOString();
  return {
    actor: text("actor"),
    bench: text("bench"),
    sessionId: text("session"),
    types: text("type")?.split(/[\s,]+/),
    from: time("from"),
    to: time("to"),
  };
}

/** Every event that matches, not only those on show, as `scopebus audit` would write them. */
export async function exportEvents(filter: Filter, format: "csv" | "json"): Promise<void> {
  const full = format === "json";
  const pages = auditPages((page) => call("audit_query", { ...filter, full, ...page }));
  const texts = full ? asJsonList(pages) : asRows(pages, csvText);
  const parts: Blob[] = [];
  for await (const text of texts) parts.push(new Blob([text]));
  save(new Blob(parts), `scopebus-audit.${format}`);
}
