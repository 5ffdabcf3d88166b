import { once } from "node:events";
import { csvText, type Rows } from "../../../protocols/text/audit-export.js";
import { asJsonList, asRows, auditPages } from "../../../protocols/text/audit-pages.js";
import { BrokerError } from "../../../protocols/errors.js";
import { isoTime } from "../../../protocols/operations/audit.js";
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

const layouts = { csv: csvText, table: (rows: Rows): string => `${table(rows)}\n` };

export function printAudit(flags: QueryFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const { actor, bench, session: sessionId, type: types, holders, format, limit } = flags;
    const [from, to] = [timeOf("--from", flags.from), timeOf("--to", flags.to)];
    const query = { actor, bench, sessionId, types, holders, from, to, full: format === "json" };
    const pages = auditPages((page) => client.call("audit_query", { ...query, ...page }), limit);
    for await (const text of format === "json"
      ? asJsonList(pages)
      : asRows(pages, layouts[format])) {
      if (!process.stdout.write(text)) await once(process.stdout, "drain");
    }
  });
}
