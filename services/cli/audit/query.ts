import { once } from "node:events";
import {
  csvText,
  eventRows,
  holderRows,
  jsonText,
  type Rows,
} from "../../../protocols/text/audit-export.js";
import { BrokerError } from "../../../protocols/errors.js";
import { isoTime } from "../../../protocols/operations/audit.js";
import type { Input, Result } from "../../../protocols/operations/index.js";
import type { Client } from "../../client/index.js";
import { withClient, type EndpointFlags } from "../connect.js";
import { durationMs } from "../options.js";
import { table } from "../table.js";

export interface QueryFlags extends EndpointFlags {
  actor?: string;
  bench?: string;
  session?: string;
  from?: string;
  to?: string;
  type?: string[];
  holders?: boolean;
  limit?: number;
  format: "table" | "json" | "csv";
}

type Page = Result<"audit_query">;

const PAGE_EVENTS = 2000;

function timeOf(flag: string, text: string | undefined): string | undefined {
  if (text === undefined || isoTime.safeParse(text).success) return text;
  try {
    return new Date(Math.max(0, Date.now() - durationMs(text))).toISOString();
  } catch (cause) {
    throw new BrokerError("INVALID_ARGUMENT", `${flag} cannot be ${JSON.stringify(text)}.`, {
      remedy: "Give an ISO 8601 time, such as 2026-03-01T09:30:00Z, or how long ago, such as 2h.",
      cause,
    });
  }
}

async function* pagesOf(client: Client, flags: QueryFlags): AsyncGenerator<Page> {
  const { actor, bench, session: sessionId, type: types, holders } = flags;
  const [from, to] = [timeOf("--from", flags.from), timeOf("--to", flags.to)];
  const full = flags.format === "json";
  const query: Input<"audit_query"> = { actor, bench, sessionId, types, holders, from, to, full };
  for (let left = flags.limit ?? Infinity, cursor = 0; left > 0;) {
    const limit = Math.min(left, PAGE_EVENTS);
    const page = await client.call("audit_query", { ...query, cursor, limit });
    yield page;
    left = page.hasMore ? left - (page.holders ?? page.events).length : 0;
    cursor = page.nextCursor;
  }
}

const rowsOf = ({ events, holders }: Page): Rows =>
  holders ? holderRows(holders) : eventRows(events);

/** A page at a time, so that a year of events needs no more memory than a day's. */
async function* textOf(
  pages: AsyncIterable<Page>,
  format: QueryFlags["format"],
): AsyncGenerator<string> {
  let written = 0;
  let headed = false;
  for await (const page of pages) {
    if (format === "json") {
      const items = page.holders ?? page.events;
      yield items.map((item) => `${written++ === 0 ? "[" : ","}\n${jsonText(item)}`).join("");
      continue;
    }
    const rows = rowsOf(page).slice(headed ? 1 : 0);
    headed = true;
    if (rows.length > 0) yield format === "csv" ? csvText(rows) : `${table(rows)}\n`;
  }
  if (format === "json") yield written === 0 ? "[]\n" : "\n]\n";
}

export function printAudit(flags: QueryFlags): Promise<void> {
  return withClient(flags, async (client) => {
    for await (const text of textOf(pagesOf(client, flags), flags.format)) {
      if (!process.stdout.write(text)) await once(process.stdout, "drain");
    }
  });
}
