import type { Command } from "commander";

export function addSignalCommands(_program: Command): void {}
