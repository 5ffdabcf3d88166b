// The official MCP client on a real `scopebus mcp`, or on /mcp. Uses none of Jest's globals.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { BrokerError } from "../../protocols/errors.js";
import { cleanEnv, cliPath, type Env } from "./cli.js";

/** A Stack, or just an environment with a SCOPEBUS_HOME, in which `mcp` starts its own. */
interface Place {
  env: Env;
  temp?: { path: string };
}

export interface McpOptions {
  /** More arguments for `mcp`. */
  args?: string[];
  /** Added to the place's. */
  env?: Env;
  cwd?: string;
  /** The main.js of another build. */
  cli?: string;
}

export class Mcp<T extends Transport = Transport> {
  readonly client = new Client({ name: "scopebus-test", version: "1.0.0" });
  readonly transport: T;

  constructor(transport: T) {
    this.transport = transport;
  }

  /** The tool's result, or its error thrown as a BrokerError. */
  async call(name: string, args: object = {}, options?: RequestOptions): Promise<any> {
    const { isError, content, structuredContent } = await this.raw(name, args, options);
    if (isError) throw BrokerError.fromWire(JSON.parse(content[0].text).error);
    return structuredContent ?? JSON.parse(content[0].text);
  }

  /** As it came over the wire. */
  raw(name: string, args: object = {}, options?: RequestOptions): Promise<any> {
    const request = { name, arguments: args as Record<string, unknown> };
    return this.client.callTool(request, undefined, options);
  }

  close() {
    return this.client.close();
  }
}

/** Close it before the stack is stopped. `transport.pid` is the process's. */
export async function startMcp(
  place: Place,
  { args = [], env, cwd, cli = cliPath }: McpOptions = {},
) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [cli, "mcp", ...args],
    env: cleanEnv({ ...place.env, ...env }),
    cwd: cwd ?? place.temp?.path,
  });
  const mcp = new Mcp(transport);
  await mcp.client.connect(transport);
  return mcp;
}

/** `url` is the whole of it, with /mcp. */
export async function connectMcp(url: string, token: string) {
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  const mcp = new Mcp(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  await mcp.client.connect(mcp.transport);
  return mcp;
}
