import { BrokerError } from "../../protocols/errors.js";
import type { Settings, SettingsChange } from "../../protocols/model/instruments.js";
import type { Result } from "../../protocols/operations/index.js";
import { act } from "./acquisition.js";
import type { ConnectedInstrument } from "./identify.js";
import { breach, flatten, type Value } from "./limits.js";
import type { Limits } from "./settings.js";
import { commandsOf, readTable } from "./tables.js";
import { readTrigger, triggerCommands } from "./trigger.js";

export async function readSettings(scope: ConnectedInstrument): Promise<Settings> {
  const { driver, scpi } = scope;
  const channels: Settings["channels"] = [];
  for (const channel of scope.channels)
    channels.push({ channel, ...(await readTable(scpi, driver.channel(channel))) });
  const timebase = await readTable(scpi, driver.timebase);
  return { channels, ...timebase, trigger: await readTrigger(scope) };
}

export async function configure(
  scope: ConnectedInstrument,
  change: SettingsChange,
  limits: Limits,
): Promise<Pick<Result<"device_configure">, "settings" | "adjusted">> {
  checkChannels(
    scope,
    [...(change.channels ?? []), change.trigger ?? {}].flatMap(({ channel }) => channel ?? []),
  );
  const asked = flatten(change);
  const refusal = breach(asked, limits, "Nothing was changed.");
  if (refusal) throw refusal;

  const before = await readSettings(scope);
  await write(scope, change, before);
  const settings = await readSettings(scope);

  // A value may snap past a limit, and a new probe ratio carries scale, offset and level with it.
  const [had, took] = [flatten(before), flatten(settings)];
  const moved = [...took].filter(([path, value]) => had.get(path) !== value);
  const overstep = breach(moved, limits, "The earlier settings were put back.");
  if (overstep) {
    await write(scope, before, before);
    // An answer shows that the instrument has got that far.
    await scope.driver.errors(scope.scpi);
    throw overstep;
  }
  const adjusted = [...asked]
    .filter(([path, value]) => !isSame(value, took.get(path)))
    .map(([setting, value]) => ({ setting, asked: value, took: took.get(setting) ?? null }));
  return { settings, adjusted };
}

const isSame = (asked: Value, took: Value | undefined): boolean =>
  typeof asked === "number"
    ? Math.abs(asked - Number(took)) <= Math.abs(asked) * 1e-6
    : asked === took;

export function checkChannels({ channels, model }: ConnectedInstrument, wanted: number[]): void {
  const missing = wanted.find((channel) => !channels.includes(channel));
  if (missing === undefined) return;
  throw new BrokerError("INVALID_ARGUMENT", `The ${model} has no channel ${missing}.`, {
    remedy: `Use a channel from 1 to ${channels.length}.`,
  });
}

/** All commands are made before any is sent, so that a refusal changes nothing. */
async function write(
  scope: ConnectedInstrument,
  change: SettingsChange,
  now: Settings,
): Promise<void> {
  const { driver, scpi } = scope;
  const commands: string[] = [];
  for (const values of change.channels ?? [])
    commands.push(...(await commandsOf(scpi, driver.channel(values.channel), values)));
  commands.push(...(await commandsOf(scpi, driver.timebase, change)));
  commands.push(...(await triggerCommands(scope, change.trigger ?? {}, now.trigger)));

  const needsRunning = driver.needsRunning?.some((name) => change[name] !== undefined);
  const wasStopped = needsRunning && (await driver.state(scpi)) === "stopped";
  if (needsRunning && (wasStopped || !now.trigger.sweep)) await act(scope, "run");
  scpi.send(...commands);
  if (wasStopped) await act(scope, "stop");
}
