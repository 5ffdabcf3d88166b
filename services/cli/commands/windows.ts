import type { Command } from "commander";

export function addWindowsCommands(_program: Command): void {}
