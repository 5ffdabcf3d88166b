import type { Command } from "commander";
import { connect, endpointOptions, type EndpointFlags } from "../connect.js";
import type { InstallOptions } from "../install/install.js";

const toolsetsOption = [
  "--toolsets <names>",
  "offer only these, with commas between: debug, dialogs, session, replay, lab, device, data",
] as const;

export function addAgentCommands(program: Command): void {
  endpointOptions(program.command("mcp"))
    .description("serve MCP on stdio, starting a local stack if none is configured or running")
    .option(...toolsetsOption)
    .action(serveMcp);

  program
    .command("install")
    .description("add scopebus to an agent's MCP settings in this folder")
    .argument("<agent>", "claude-code, cursor, vscode, gemini-cli or codex")
    .option("--user", "for all of your projects")
    .option("--guide", "also add a short usage guide to the agent's instructions")
    .option("--remove", "take out the entry and the guide")
    .option(...toolsetsOption)
    .action(installInto);
}

async function serveMcp({
  toolsets,
  ...flags
}: EndpointFlags & { toolsets?: string }): Promise<void> {
  const { mcpOverStdio } = await import("../../mcp/index.js");
  const { randomId } = await import("../../../protocols/ids.js");
  // One label for the whole process, so that control and breakpoints outlive a reconnection.
  const options = { label: `mcp-${randomId(6)}`, autostart: true };
  await mcpOverStdio({ toolsets, connect: () => connect(flags, options) });
  // We may still be waiting for a stack to start, which will do that without us.
  process.exit(0);
}

async function installInto(agent: string, options: InstallOptions): Promise<void> {
  const { install } = await import("../install/install.js");
  const { checkToolsets } = await import("../../mcp/index.js");
  await checkToolsets(options.toolsets);
  console.log((await install(agent, options)).join("\n"));
}
