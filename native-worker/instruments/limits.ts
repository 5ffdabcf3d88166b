import { BrokerError } from "../../protocols/errors.js";
import type { SettingsChange } from "../../protocols/model/instruments.js";
import type { Limits } from "./settings.js";

export type Value = string | number | boolean;

/** Each setting under a path such as "depth", "trigger.levelV" or "channel2.probe". */
export function flatten({
  channels = [],
  trigger = {},
  ...timebase
}: SettingsChange): Map<string, Value> {
  const under = (prefix: string, values: Record<string, Value | undefined>): [string, Value][] =>
    Object.entries(values).flatMap(([name, value]) =>
      value === undefined ? [] : [[prefix + name, value]],
    );
  return new Map([
    ...channels.flatMap(({ channel, ...values }) => under(`channel${channel}.`, values)),
    ...under("", timebase),
    ...under("trigger.", trigger),
  ]);
}

/** The refusal of the first setting that is outside the bench's limits. */
export function breach(
  settings: Iterable<[string, Value]>,
  limits: Limits,
  outcome: string,
): BrokerError | undefined {
  for (const [path, value] of settings) {
    const limit = limits[path.replace("upperLevelV", "levelV").split(".").at(-1) as keyof Limits];
    const holds = Array.isArray(limit)
      ? limit.some((allowed) => allowed === value)
      : !(Number(value) < (limit?.min ?? -Infinity) || Number(value) > (limit?.max ?? Infinity));
    if (holds) continue;
    return new BrokerError(
      "FORBIDDEN",
      `${path} would be ${value}; this bench allows ${JSON.stringify(limit)}. ${outcome}`,
      {
        remedy:
          "Ask for a value within the limits, or have them changed in the bench's configuration.",
      },
    );
  }
  return undefined;
}
