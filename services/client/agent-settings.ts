// Where each agent keeps its MCP servers, and what scopebus's entry there looks like.
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parse } from "jsonc-parser";
import * as toml from "smol-toml";
import { BrokerError } from "../../protocols/errors.js";
import { builtFile } from "../../protocols/runtime/installation.js";

export const SERVER_NAME = "scopebus";

export type Scope = "project" | "user";

export interface Agent {
  id: string;
  title: string;
  /** The key of the settings under which servers are listed. */
  key: string;
  /** Whether an entry says which transport it is for. */
  typed: boolean;
  urlKey: string;
  headersKey: string;
  /** The path from the project's folder, or from the user's home. */
  settings: Record<Scope, string>;
  guide: Partial<Record<Scope, string>>;
}

function appData(): string {
  if (process.platform === "win32") return process.env.APPDATA ?? "AppData/Roaming";
  if (process.platform === "darwin") return "Library/Application Support";
  return process.env.XDG_CONFIG_HOME || ".config";
}

/** A user's file, which is in the folder that an agent's variable names, if that is set. */
function inFolder(variable: string, usualFolder: string, file: string): string {
  const folder = process.env[variable];
  return folder ? resolve(folder, file) : join(usualFolder, file);
}

export const isToml = (file: string): boolean => file.endsWith(".toml");

const usual = { key: "mcpServers", typed: false, urlKey: "url", headersKey: "headers" };

export const agents: readonly Agent[] = [
  {
    ...usual,
    id: "claude-code",
    title: "Claude Code",
    typed: true,
    settings: { project: ".mcp.json", user: inFolder("CLAUDE_CONFIG_DIR", "", ".claude.json") },
    guide: { project: "CLAUDE.md", user: inFolder("CLAUDE_CONFIG_DIR", ".claude", "CLAUDE.md") },
  },
  {
    ...usual,
    id: "cursor",
    title: "Cursor",
    settings: { project: ".cursor/mcp.json", user: ".cursor/mcp.json" },
    guide: { project: "AGENTS.md" },
  },
  {
    ...usual,
    id: "vscode",
    title: "VS Code",
    key: "servers",
    typed: true,
    settings: { project: ".vscode/mcp.json", user: join(appData(), "Code/User/mcp.json") },
    guide: { project: ".github/copilot-instructions.md" },
  },
  {
    ...usual,
    id: "gemini-cli",
    title: "Gemini CLI",
    urlKey: "httpUrl",
    settings: { project: ".gemini/settings.json", user: ".gemini/settings.json" },
    guide: { project: "GEMINI.md", user: ".gemini/GEMINI.md" },
  },
  {
    ...usual,
    id: "codex",
    title: "Codex",
    key: "mcp_servers",
    headersKey: "http_headers",
    settings: {
      project: ".codex/config.toml",
      user: inFolder("CODEX_HOME", ".codex", "config.toml"),
    },
    guide: { project: "AGENTS.md", user: inFolder("CODEX_HOME", ".codex", "AGENTS.md") },
  },
];

/** Takes the names that people try: claude, claude-code, vs-code, "Gemini CLI". */
export function agentNamed(name: string): Agent {
  const plain = (text: string): string => text.toLowerCase().replace(/[ _-]/g, "");
  const found = agents.find(({ id }) => [plain(id), id.split("-")[0]].includes(plain(name)));
  if (found) return found;
  throw new BrokerError("INVALID_ARGUMENT", `There is no agent ${JSON.stringify(name)}.`, {
    remedy: `Choose from ${agents.map(({ id }) => id).join(", ")}.`,
  });
}

export const inScope = (scope: Scope, path: string): string =>
  resolve(scope === "user" ? homedir() : process.cwd(), path);

/** Uses full paths: an editor that was started from the desktop does not have the shell's PATH. */
export function stdioEntry({ typed }: Agent, toolsets?: string): Record<string, unknown> {
  const args = [builtFile("services/cli/main.js"), "mcp"];
  if (toolsets !== undefined) args.push("--toolsets", toolsets);
  const home = process.env.SCOPEBUS_HOME;
  return {
    ...(typed && { type: "stdio" }),
    command: process.execPath,
    args,
    ...(home && { env: { SCOPEBUS_HOME: resolve(home) } }),
  };
}

const httpEntry = (
  { typed, urlKey, headersKey }: Agent,
  mcpUrl: string,
): Record<string, unknown> => ({
  ...(typed && { type: "http" }),
  [urlKey]: mcpUrl,
  [headersKey]: { Authorization: "Bearer YOUR_TOKEN" },
});

export interface AgentSetup {
  id: string;
  title: string;
  /** For this process's user, or in its current folder. */
  installed: boolean;
  installCommand: string;
  /** The project's file, in which either of the settings below goes. */
  file: string;
  stdioSettings: string;
  /** With YOUR_TOKEN to be replaced. */
  httpSettings?: string;
}

/** Which agents have scopebus installed, with settings that are ready to copy. */
export function agentSetups(mcpUrl?: string): Promise<AgentSetup[]> {
  return Promise.all(
    agents.map(async (agent) => {
      const settings = (entry: object): string => {
        const all = { [agent.key]: { [SERVER_NAME]: entry } };
        return isToml(agent.settings.project) ? toml.stringify(all) : JSON.stringify(all, null, 2);
      };
      return {
        id: agent.id,
        title: agent.title,
        installed: (await isInstalled(agent, "project")) || (await isInstalled(agent, "user")),
        installCommand: `scopebus install ${agent.id}`,
        file: agent.settings.project,
        stdioSettings: settings(stdioEntry(agent)),
        ...(mcpUrl && { httpSettings: settings(httpEntry(agent, mcpUrl)) }),
      };
    }),
  );
}

async function isInstalled(agent: Agent, scope: Scope): Promise<boolean> {
  type Settings = Record<string, Record<string, unknown> | undefined> | undefined;
  const file = inScope(scope, agent.settings[scope]);
  const settings = await readFile(file, "utf8")
    .then((text) => (isToml(file) ? toml.parse(text) : parse(text)) as Settings)
    .catch(() => undefined);
  return settings?.[agent.key]?.[SERVER_NAME] !== undefined;
}
