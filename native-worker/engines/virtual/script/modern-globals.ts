import { format, inspect } from "node:util";
import { prompt } from "../host/prompts.js";
import { OK } from "../buttons.js";
import type { ScriptChannel } from "./channel.js";
import type { Realm } from "./realm.js";

/** What a .js script has beside the language itself, its timers and Host. */
export function modernGlobals(realm: Realm, scriptChannel: ScriptChannel): Record<string, unknown> {
  return {
    console: realm.object(consoleOn(scriptChannel)),
    alert: (text: unknown) => void prompt(scriptChannel, text),
    confirm: (text: unknown) => prompt(scriptChannel, text, "Script", 1) === OK,
  };
}

function consoleOn(scriptChannel: ScriptChannel): Record<string, unknown> {
  const printer =
    (category: string) =>
    (...values: unknown[]): void =>
      scriptChannel.print(category, `${format(...values)}\n`);
  const [log, error] = [printer("stdout"), printer("stderr")];
  return {
    log,
    info: log,
    debug: log,
    table: log,
    dir: (value: unknown) => log(inspect(value)),
    warn: error,
    error,
    assert: (holds: unknown, ...values: unknown[]) => {
      if (!holds) error("Assertion failed:", format(...values));
    },
  };
}
