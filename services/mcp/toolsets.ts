import { BrokerError } from "../../protocols/errors.js";
import { operations } from "../../protocols/operations/index.js";
import type { Operation } from "../../protocols/operations/operation.js";

const toolsets: readonly string[] = [
  ...new Set(operations.flatMap(({ toolset }) => toolset ?? [])),
];

/** The operations of a list such as "debug,dialogs"; with no list, those of every toolset. */
export function operationsIn(list: string | undefined): Operation[] {
  const chosen = list?.split(",").map((name) => name.trim()) ?? toolsets;
  const unknown = chosen.find((name) => !toolsets.includes(name));
  if (unknown !== undefined) {
    throw new BrokerError("INVALID_ARGUMENT", `There is no toolset ${JSON.stringify(unknown)}.`, {
      remedy: `Choose from ${toolsets.join(", ")}, with commas between.`,
    });
  }
  return operations.filter(({ toolset }) => toolset !== undefined && chosen.includes(toolset));
}

export function toolNamed(offered: readonly Operation[], name: string): Operation {
  const found = offered.find((op) => op.name === name);
  if (found) return found;
  const toolset = operations.find((op) => op.name === name)?.toolset;
  throw new BrokerError("INVALID_ARGUMENT", `There is no tool ${JSON.stringify(name)} here.`, {
    remedy: toolset ? `Add ${toolset} to this server's toolsets.` : "Use one from tools/list.",
  });
}
