import type { Command } from "commander";
import { program } from "../../services/cli/program.js";
import { code, page, table } from "./markdown.js";

const INTRODUCTION = `This page lists every command with its arguments and flags, as \`--help\` does. In a clone, type
\`node dist/services/cli/main.js\` in place of \`scopebus\`. [The reference](reference.md) lists the operations that
\`scopebus call\` takes.`;

export function commandsPage(): string {
  const commands = program.commands.flatMap(withSubcommands);
  const link = (command: Command): string =>
    `[${nameOf(command)}](#${nameOf(command).replaceAll(" ", "-")})`;
  return page("Commands", "services/cli/", [
    INTRODUCTION,
    table(
      ["Command", "What it does"],
      commands.map((command) => [link(command), summaryOf(command)]),
    ),
    ...commands.flatMap(entry),
  ]);
}

const withSubcommands = (command: Command): Command[] => [
  command,
  ...command.commands.flatMap(withSubcommands),
];

const nameOf = (command: Command): string =>
  command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();

const summaryOf = (command: Command): string =>
  command
    .description()
    .replace(/^./, (first) => first.toUpperCase())
    .replace(/\.?$/, ".");

function entry(command: Command): string[] {
  const help = command.createHelp();
  const rows = [
    ...command.registeredArguments.map((each) => [
      code(each.name()),
      help.argumentDescription(each),
    ]),
    ...command.options
      .filter(({ hidden }) => !hidden)
      .map((each) => [code(each.flags), help.optionDescription(each)]),
  ].filter(([, meaning]) => meaning !== "");
  return [
    `## ${nameOf(command)}`,
    summaryOf(command),
    ["```sh", help.commandUsage(command), "```"].join("\n"),
    rows.length > 0 ? table(["Argument or flag", "Meaning"], rows) : "",
  ];
}
