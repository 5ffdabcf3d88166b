// Settings for agents and editors, ready to copy.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Request } from "express";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { agentSetups, type AgentSetup } from "../client/agent-settings.js";
import { isLoopback } from "../http/exposure.js";
import type { Setup, Snippet, Tool } from "./messages.js";
import { originOf } from "./security.js";

const LAUNCH = {
  version: "0.2.0",
  configurations: [
    { type: "scopebus", request: "launch", name: "scopebus: this file", program: "${file}" },
    { type: "scopebus", request: "attach", name: "scopebus: join the live session" },
  ],
};

const SHIPPED = [
  ["Neovim", "~/.config/nvim/lua/scopebus.lua", "neovim/scopebus.lua"],
  ["Helix", "~/.config/helix/languages.toml", "helix/languages.toml"],
  ["Emacs", "dap-scopebus.el", "emacs/dap-scopebus.el"],
] as const;

export async function describeSetup(request: Request, mcpPath?: string): Promise<Setup> {
  const url = originOf(request);
  const isHere = isLoopback(url.hostname) && isLoopback(request.socket.remoteAddress ?? "");
  const agents = await agentSetups(mcpPath && new URL(mcpPath, url).href);
  const launchJson = { caption: ".vscode/launch.json", text: JSON.stringify(LAUNCH, null, 2) };
  const shipped = SHIPPED.map(async ([title, caption, file]) => {
    const text = await readFile(join(packageRoot, "editors", file), "utf8");
    return { title, snippets: [{ caption, text }] };
  });
  return {
    agents: agents.map((agent) => describeAgent(agent, isHere)),
    editors: [{ title: "VS Code", snippets: [launchJson] }, ...(await Promise.all(shipped))],
  };
}

/** This machine's paths, and what is installed on it, are no business of a browser elsewhere. */
function describeAgent(agent: AgentSetup, isHere: boolean): Tool {
  const { title, file, installed, installCommand, stdioSettings, httpSettings } = agent;
  const snippets: Snippet[] = [
    { caption: isHere ? "In your project" : "After scopebus login", text: installCommand },
  ];
  if (isHere) snippets.push({ caption: `Or in ${file}`, text: stdioSettings });
  if (httpSettings) snippets.push({ caption: `Or in ${file}, over HTTP`, text: httpSettings });
  return { title, snippets, ...(isHere && { installed }) };
}
