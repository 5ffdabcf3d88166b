// A whole audit query as text, for the command line and the browser alike. It goes a page at a
// time, so that a year of events needs no more memory than a day's.
import type { Input, Result } from "../operations/index.js";
import { eventRows, holderRows, jsonText, type Rows } from "./audit-export.js";

type Page = Result<"audit_query">;

const PAGE_EVENTS = 2000;

export async function* auditPages(
  ask: (page: Pick<Input<"audit_query">, "cursor" | "limit">) => Promise<Page>,
  most = Infinity,
): AsyncGenerator<Page> {
  for (let left = most, cursor = 0; left > 0;) {
    const page = await ask({ cursor, limit: Math.min(left, PAGE_EVENTS) });
    yield page;
    left = page.hasMore ? left - (page.holders ?? page.events).length : 0;
    cursor = page.nextCursor;
  }
}

export async function* asJsonList(pages: AsyncIterable<Page>): AsyncGenerator<string> {
  let written = 0;
  for await (const { events, holders } of pages) {
    const items = holders ?? events;
    yield items.map((item) => `${written++ === 0 ? "[" : ","}\n${jsonText(item)}`).join("");
  }
  yield written === 0 ? "[]\n" : "\n]\n";
}

/** Only the first page keeps its row of headings. */
export async function* asRows(
  pages: AsyncIterable<Page>,
  layOut: (rows: Rows) => string,
): AsyncGenerator<string> {
  let headed = false;
  for await (const { events, holders } of pages) {
    const rows = (holders ? holderRows(holders) : eventRows(events)).slice(headed ? 1 : 0);
    headed = true;
    if (rows.length > 0) yield layOut(rows);
  }
}
