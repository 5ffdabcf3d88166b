import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { finished } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Operation } from "../../protocols/operations/operation.js";
import { MESSAGE_BYTES, messageTooLarge } from "./message-size.js";
import { createServer, type WithClient } from "./server.js";
import { toToolFailure } from "./tools.js";
import { wholeLines } from "./whole-lines.js";

/** Resolves when the agent has closed our input. */
export async function serve(offered: readonly Operation[], withClient: WithClient): Promise<void> {
  const lines = wholeLines(MESSAGE_BYTES, ({ head, tail }) => {
    const id = requestIdIn(head, tail);
    const result = toToolFailure(messageTooLarge());
    if (id !== undefined) void transport.send({ jsonrpc: "2.0", id, result });
  });
  const transport = new StdioServerTransport(lines, process.stdout, {
    maxBufferSize: MESSAGE_BYTES,
  });
  const server = createServer(offered, withClient);
  server.onerror = (error) => console.error(`scopebus mcp: ${error.message}`);
  // An agent that has gone closes both pipes, and a reply may meet the closed one first.
  process.stdout.on("error", () => lines.end());
  // The SDK adds a listener for each reply that waits on a full pipe, which is no leak.
  process.stdout.setMaxListeners(0);

  await server.connect(transport);
  await finished(process.stdin.pipe(lines));
  // What needs no waiting is still answered, as when a few requests are piped in.
  await nextTurn();
  await server.close();
}

/** Clients write the id before the parameters or after them. */
function requestIdIn(head: string, tail: string): string | number | undefined {
  const id = /"id"\s*:\s*(?:(\d+)|"([\w-]+)")/;
  const outer = `${head.split('"params"')[0]}${/\}[^{}]*\}\s*$/.exec(tail)?.[0] ?? ""}`;
  const [, number, text] = id.exec(outer) ?? [];
  return number === undefined ? text : Number(number);
}
