// One MCP connection, over any transport.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import * as mcp from "@modelcontextprotocol/sdk/types.js";
import { packageVersion } from "../../protocols/runtime/installation.js";
import { parseArgs } from "../../protocols/operations/index.js";
import type { Operation } from "../../protocols/operations/operation.js";
import { agentGuide } from "../client/agent-guide.js";
import type { Client } from "../client/index.js";
import { callWithinLimit } from "./pages.js";
import { relayProgress, type ProgressRelay } from "./progress.js";
import { getPrompt, listPrompts } from "./prompts.js";
import * as resources from "./resources.js";
import { toTool, toToolFailure, toToolResult } from "./tools.js";
import { toolNamed } from "./toolsets.js";

/** Does `work` with the connection's client, which may have yet to connect. */
export type WithClient = <T>(work: (client: Client) => Promise<T>) => Promise<T>;

type Extra = RequestHandlerExtra<mcp.ServerRequest, mcp.ServerNotification>;

// McpServer, the SDK's higher layer, would refuse bad arguments in its own words, with no code.
export function createServer(offered: readonly Operation[], withClient: WithClient): Server {
  const server = new Server(
    { name: "scopebus", version: packageVersion },
    {
      instructions: agentGuide,
      capabilities: { tools: {}, prompts: {}, resources: {}, completions: {}, logging: {} },
    },
  );
  addTools(server, offered, withClient);
  addPrompts(server, offered);
  addResources(server, (work) =>
    withClient(work).catch((thrown: unknown) => Promise.reject(resources.toProtocolError(thrown))),
  );
  return server;
}

function addTools(server: Server, offered: readonly Operation[], withClient: WithClient): void {
  server.setRequestHandler(mcp.ListToolsRequestSchema, () => ({ tools: offered.map(toTool) }));
  server.setRequestHandler(mcp.CallToolRequestSchema, async ({ params }, extra) => {
    let relay: ProgressRelay | undefined;
    try {
      const op = toolNamed(offered, params.name);
      const args = parseArgs(op, params.arguments);
      relay = progressOf(extra, args);
      const options = { signal: extra.signal, onProgress: relay?.onProgress };
      const result = await callWithinLimit(op, params.arguments ?? {}, (sent) =>
        withClient((client) => client.callByName(op.name, sent, options)),
      );
      return toToolResult(result);
    } catch (thrown) {
      return toToolFailure(thrown);
    } finally {
      relay?.stop();
    }
  });
}

function progressOf(extra: Extra, args: Record<string, unknown>): ProgressRelay | undefined {
  const progressToken = extra._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  const waitMs = args.timeoutMs ?? args.waitMs;
  return relayProgress(
    (progress) => {
      const params = { progressToken, ...progress };
      // A client that has gone needs no progress; the call itself will find that out.
      extra.sendNotification({ method: "notifications/progress", params }).catch(() => undefined);
    },
    typeof waitMs === "number" ? waitMs : undefined,
  );
}

function addPrompts(server: Server, offered: readonly Operation[]): void {
  const tools = offered.map(({ name }) => name);
  server.setRequestHandler(mcp.ListPromptsRequestSchema, () => ({ prompts: listPrompts(tools) }));
  server.setRequestHandler(mcp.GetPromptRequestSchema, ({ params }) =>
    getPrompt(tools, params.name, params.arguments),
  );
}

function addResources(server: Server, withClient: WithClient): void {
  server.setRequestHandler(mcp.ListResourceTemplatesRequestSchema, () => ({
    resourceTemplates: resources.resourceTemplates,
  }));
  server.setRequestHandler(mcp.ListResourcesRequestSchema, ({ params }) =>
    withClient((client) => resources.listResources(client, params?.cursor)),
  );
  server.setRequestHandler(mcp.ReadResourceRequestSchema, async ({ params: { uri } }) => {
    const text = await withClient((client) => resources.readResource(client, uri));
    return { contents: [{ uri, mimeType: "text/plain", text }] };
  });
  server.setRequestHandler(mcp.CompleteRequestSchema, async ({ params: { argument } }) => {
    if (argument.name !== "sessionId") return { completion: { values: [] } };
    const values = await withClient((client) =>
      resources.completeSessionId(client, argument.value),
    );
    return { completion: { values } };
  });
}
