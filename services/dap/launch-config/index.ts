import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { BrokerError } from "../../../protocols/errors.js";
import { parseJsonc } from "../../../protocols/text/jsonc.js";
import { appendTo } from "./append.js";
import { detect, type Configuration } from "./detect.js";
import { Workspace } from "./workspace.js";

export interface LaunchFile {
  path: string;
  text: string;
  /** The names of the configurations that launch.json did not have. */
  added: string[];
}

const EMPTY = '{\n  "version": "0.2.0",\n  "configurations": []\n}\n';

const launchFile = z.object({ configurations: z.array(z.looseObject({})).default([]) });

/** The folder's .vscode/launch.json with what it lacks. Nothing that it has is changed. */
export function planLaunchFile(folder: string): LaunchFile {
  const root = resolve(folder);
  const found = detect(new Workspace(root));
  const path = join(root, ".vscode/launch.json");
  const before = existsSync(path) ? readFileSync(path, "utf8") : "";

  const text = before.trim() === "" ? EMPTY : before;
  const present = configurationsIn(text, path);
  const missing = found.filter((wanted) => !present.some((entry) => covers(entry, wanted)));
  const added = missing.map(({ name }) => name);
  return { path, text: appendTo(text, "configurations", missing), added };
}

export function writeLaunchFile({ path, text, added }: LaunchFile): void {
  if (added.length === 0) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** An entry that was renamed or given more arguments is still the same one. */
function covers(entry: Record<string, unknown>, wanted: Configuration): boolean {
  if (entry.name === wanted.name) return true;
  const identity = ["type", "request", "program", "engine", "sessionId", "replay"];
  if ("adapterArguments" in wanted) identity.push("adapterArguments");
  return identity.every((key) => JSON.stringify(entry[key]) === JSON.stringify(wanted[key]));
}

function configurationsIn(text: string, path: string): Record<string, unknown>[] {
  const refuse = (why: string): BrokerError =>
    new BrokerError("BAD_FILE", `Cannot update ${path}: ${why}.`, {
      remedy: "Mend it, or move it away. It has not been changed.",
    });
  const parsed = launchFile.safeParse(parseJsonc(text.replace(/^\uFEFF/, " "), refuse));
  if (parsed.success) return parsed.data.configurations;
  throw refuse("it has no list of configurations");
}
