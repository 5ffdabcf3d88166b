import { BrokerError, unsupported } from "../../protocols/errors.js";
import type { Settings, SettingsChange } from "../../protocols/model/instruments.js";
import type { Result } from "../../protocols/operations/index.js";
import { act } from "./acquisition.js";
import type { Table } from "./vendors/driver.js";
import type { ConnectedInstrument } from "./identify.js";
import { breach, flatten, type Value } from "./limits.js";
import type { ScpiClient } from "./scpi/client.js";
import type { Limits } from "./settings.js";

export async function readSettings({
  driver,
  scpi,
  channels,
}: ConnectedInstrument): Promise<Settings> {
  const read: Settings["channels"] = [];
  for (const channel of channels)
    read.push({ channel, ...(await readTable(scpi, driver.channel(channel))) });
  const source = await driver.trigger(1).channel.read(scpi);
  const { sweep } = driver.trigger(1);
  return {
    channels: read,
    ...(await readTable(scpi, driver.timebase)),
    // A source that is no channel has no level in volts, and a query for it may go unanswered.
    trigger:
      source === undefined
        ? await readTable(scpi, { sweep })
        : await readTable(scpi, driver.trigger(source)),
  };
}

async function readTable<Values>(scpi: ScpiClient, table: Table<Values>): Promise<Partial<Values>> {
  const values: Partial<Values> = {};
  for (const name in table) {
    const value = await table[name].read(scpi);
    if (value !== undefined) values[name] = value;
  }
  return values;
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
    await write(scope, before, settings);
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
  const source = change.trigger?.channel ?? now.trigger.channel;
  const { levelV, slope } = change.trigger ?? {};
  if (source === undefined && (levelV ?? slope) !== undefined) {
    throw new BrokerError("INVALID_ARGUMENT", "The trigger's source is not one of the channels.", {
      remedy: "Give trigger.channel too.",
    });
  }
  const trigger =
    (levelV ?? slope) === undefined ? change.trigger : { ...change.trigger, channel: source };
  const commands = [
    ...(change.channels ?? []).flatMap((values) =>
      commandsOf(driver.channel(values.channel), values),
    ),
    ...commandsOf(driver.timebase, change),
    ...commandsOf(driver.trigger(source ?? 1), trigger ?? {}),
  ];
  const mustRun =
    change.depth !== undefined &&
    driver.depthNeedsRunning &&
    (await driver.state(scpi)) === "stopped";
  if (mustRun) await act(scope, "run");
  scpi.send(...commands);
  if (mustRun) await act(scope, "stop");
}

/** In the table's order, which puts the probe before what it scales. */
function commandsOf<Values>(table: Table<Values>, values: Partial<NoInfer<Values>>): string[] {
  return (Object.keys(table) as (keyof Values & string)[]).flatMap((name) => {
    const value = values[name];
    const commands = value === undefined ? [] : table[name].write(value);
    if (commands) return commands;
    throw unsupported(
      `${name} ${JSON.stringify(value)}`,
      "This make of scope does not have it. Nothing was changed.",
    );
  });
}
