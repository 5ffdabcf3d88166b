// From the filters in the address to audit_query, and to a file.
import { csvText, eventRows, jsonText } from "../../../../protocols/text/audit-export.js";
import type { AuditEvent } from "../../../../protocols/model/audit.js";
import type { Input } from "../../../../protocols/operations/index.js";
import { call } from "../lib/api.js";
import { save } from "../lib/files.js";

export type Filter = Input<"audit_query">;

const EXPORT_PAGE = 2000;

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
  const parts: Blob[] = [];
  let written = 0;
  const asJson = (event: AuditEvent): string => `${written++ === 0 ? "" : ","}\n${jsonText(event)}`;
  for (let cursor = 0, hasMore = true; hasMore;) {
    const page = await call("audit_query", {
      ...filter,
      full: format === "json",
      cursor,
      limit: EXPORT_PAGE,
    });
    const headings = parts.length === 0 ? 0 : 1;
    parts.push(
      new Blob(
        format === "csv"
          ? [csvText(eventRows(page.events).slice(headings))]
          : page.events.map(asJson),
      ),
    );
    [cursor, hasMore] = [page.nextCursor, page.hasMore];
  }
  save(new Blob(format === "csv" ? parts : ["[", ...parts, "\n]\n"]), `scopebus-audit.${format}`);
}
