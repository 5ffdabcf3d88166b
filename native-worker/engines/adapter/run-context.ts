import { dirname } from "node:path";
import { BrokerError } from "../../../protocols/errors.js";
import type { EngineEvent, EngineLaunch } from "../engine.js";
import type { Preset } from "./presets.js";
import type { AdapterSettings } from "./settings.js";

/** What is fixed for one run of one adapter. */
export interface RunContext {
  name: string;
  settings: AdapterSettings;
  preset: Preset;
  roots: readonly string[];
  launch: EngineLaunch;
  emit(event: EngineEvent): void;
}

/** The request that begins a DAP session. */
export interface Opening {
  request: "launch" | "attach";
  configuration: Record<string, unknown>;
}

/** `program` was checked against the roots; the others would replace a part of the debugger. */
const BENCH_ONLY = /^(program$|debug(Adapter|Launcher|Server)|dlvToolPath$)/i;

export function openingOf({ settings, preset, launch }: RunContext): Opening {
  const asked = launch.adapterArguments ?? {};
  const refused = Object.keys(asked).find((key) => BENCH_ONLY.test(key));
  if (refused !== undefined) {
    throw new BrokerError("FORBIDDEN", `adapterArguments may not set ${refused}.`, {
      remedy: "Give the program as `program`. The debugger is set in the bench's configuration.",
    });
  }
  const request = asked.request ?? settings.arguments.request ?? "launch";
  if (request !== "launch" && request !== "attach") {
    throw new BrokerError("INVALID_ARGUMENT", "adapterArguments.request is not known.", {
      remedy: 'Give "launch" or "attach".',
    });
  }

  const { oscilloscopePath, stopOnEntry, dataFile, folder } = launch;
  const program = (preset.mapsSources ? launch.entrySource : undefined) ?? launch.program;
  const own = request === "launch" ? preset.launchArguments?.(launch) : undefined;
  const launching = { program, cwd: dirname(program), ...own };
  const given = { ...settings.arguments, ...asked };
  const configuration = {
    name: launch.sessionId,
    ...preset.arguments,
    ...(request === "launch" ? launching : {}),
    ...(fillIn(given, { program, dataFile, folder }) as typeof given),
    ...(oscilloscopePath === undefined ? {} : { oscilloscopePath }),
    request,
    stopOnEntry: own?.stopOnEntry ?? stopOnEntry,
  };
  return { request, configuration };
}

/** Replaces each `${name}` that `values` has, in every string of a JSON value. */
export function fillIn(json: unknown, values: Record<string, string | undefined>): unknown {
  if (typeof json === "string") {
    return json.replace(/\$\{(\w+)\}/g, (whole, name: string) =>
      Object.hasOwn(values, name) ? (values[name] ?? "") : whole,
    );
  }
  if (Array.isArray(json)) return json.map((item) => fillIn(item, values));
  if (typeof json !== "object" || json === null) return json;
  return Object.fromEntries(Object.entries(json).map(([key, item]) => [key, fillIn(item, values)]));
}

/** Shows a line of ours among the program's output. */
export function note(run: RunContext, text: string): void {
  run.emit({ type: "output", data: { entries: [{ category: "console", text: `${text}\n` }] } });
}
