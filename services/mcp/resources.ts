// A session's source and output, as resources that a person can attach to a conversation.
import {
  ProtocolErrorCode,
  ProtocolError,
  type ListResourcesResult,
  type ResourceTemplateType,
} from "@modelcontextprotocol/server";
import { unescape } from "node:querystring";
import { BrokerError, hasCode } from "../../protocols/errors.js";
import { MiB } from "../../protocols/limits.js";
import { baseName } from "../../protocols/text/paths.js";
import type { Client } from "../client/index.js";

const BASE = "scopebus://sessions";
const mimeType = "text/plain";
const OUTPUT_CHARS = MiB;

export const resourceTemplates: ResourceTemplateType[] = [
  {
    name: "source",
    uriTemplate: `${BASE}/{sessionId}/source{?file}`,
    description: "A session's program, or another of its files, as it was launched.",
    mimeType,
  },
  {
    name: "output",
    uriTemplate: `${BASE}/{sessionId}/output`,
    description: "What a session's script has printed.",
    mimeType,
  },
];

export async function listResources(client: Client, cursor?: string): Promise<ListResourcesResult> {
  const page = await client.call("session_list", { cursor });
  const resources = page.sessions.flatMap(({ sessionId, program }) =>
    resourceTemplates.map(({ name }) => ({
      uri: `${BASE}/${sessionId}/${name}`,
      name: `${baseName(program)} ${name} (${sessionId})`,
      mimeType,
    })),
  );
  return { resources, ...(page.hasMore && { nextCursor: page.nextCursor }) };
}

export async function readResource(client: Client, uri: string): Promise<string> {
  const form = new RegExp(`^${BASE}/([^/]+)/(?:(output)|source(?:\\?file=(.+))?)$`);
  const [, sessionId, output, file] = form.exec(uri) ?? [];
  if (sessionId === undefined) {
    throw new BrokerError("NOT_FOUND", `There is no resource ${uri}.`, {
      remedy: `Use ${resourceTemplates.map(({ uriTemplate }) => uriTemplate).join(" or ")}.`,
    });
  }
  if (output) return readOutput(client, sessionId);
  const source = file && unescape(file);
  const { text, omittedChars } = await client.call("debug_source", { sessionId, source });
  return omittedChars ? `${text}\n[${omittedChars} more characters were left out.]` : text;
}

async function readOutput(client: Client, sessionId: string): Promise<string> {
  let [text, cursor] = ["", 0];
  while (text.length < OUTPUT_CHARS) {
    const page = await client.call("debug_read_output", { sessionId, cursor, limit: 10_000 });
    text += page.entries.map((entry) => entry.text).join("");
    if (!page.hasMore) return text;
    cursor = page.nextCursor;
  }
  return `${text}\n[There is more: call debug_read_output with cursor ${cursor}.]`;
}

export async function completeSessionId(client: Client, typed: string): Promise<string[]> {
  const { sessions } = await client.call("session_list", { limit: 100 });
  return sessions.map(({ sessionId }) => sessionId).filter((id) => id.startsWith(typed));
}

/** Outside a tool call a failure is a JSON-RPC error, with our code and remedy as its data. */
export function toProtocolError(thrown: unknown): ProtocolError {
  const error = BrokerError.from(thrown).toWire();
  const isCallers = hasCode(thrown, "NOT_FOUND", "NO_SESSION", "INVALID_ARGUMENT");
  const code = ProtocolErrorCode[isCallers ? "InvalidParams" : "InternalError"];
  return new ProtocolError(code, `${error.message} ${error.remedy}`, error);
}
