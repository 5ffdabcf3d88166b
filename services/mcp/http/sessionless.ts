// MCP's revision of 2026-07-28, in which each request stands alone.
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import type { IncomingMessage, ServerResponse } from "node:http";
import { BrokerError } from "../../../protocols/errors.js";
import type { Operation } from "../../../protocols/operations/operation.js";
import { MESSAGE_BYTES } from "../message-size.js";
import { createServer, type Serving } from "../server.js";

/** The client of a user's requests that name none. It is the same each time, so it keeps control. */
export const SHARED_LABEL = "mcp";

export const isSessionless = ({ headers }: IncomingMessage): boolean =>
  String(headers["mcp-protocol-version"] ?? "") >= "2026-07-28";

export async function serveSessionless(
  serving: Serving,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const limit = { maxRequestBodySize: MESSAGE_BYTES };
  const handler = createMcpHandler(() => createServer(serving), { legacy: "reject", ...limit });
  try {
    await toNodeHandler(handler, limit)(request, response);
  } finally {
    await handler.close();
  }
}

/** Under the shared label, the latest session may be that of another of the user's agents. */
export function checkSessionIsNamed(op: Operation, args: Record<string, unknown>): void {
  const usesDefault = op.target === "session" && op.name !== "debug_resolve_source";
  if (!usesDefault || args.sessionId !== undefined) return;
  throw new BrokerError("NO_SESSION", "This request names neither a session nor a client.", {
    remedy: "Give sessionId. To have a default session, add ?client=NAME to the server's URL.",
  });
}
