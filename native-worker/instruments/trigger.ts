// The trigger's settings, whose commands depend on its type.
import { BrokerError } from "../../protocols/errors.js";
import type { Settings, TriggerSettings } from "../../protocols/model/instruments.js";
import type { ConnectedInstrument } from "./identify.js";
import { commandsOf, lacking, readTable } from "./tables.js";

type Trigger = Settings["trigger"];

export async function readTrigger({ driver, scpi }: ConnectedInstrument): Promise<Trigger> {
  const general: Trigger = await readTable<Pick<TriggerSettings, "type" | "sweep">>(scpi, {
    type: driver.triggerType,
    sweep: driver.sweep,
  });
  if (!general.type) return general;
  const choice = { type: general.type, channel: 1, slope: "rising" as const };
  const channel = await driver.trigger(choice)?.channel.read(scpi);
  // A source that is no channel has no level in volts, and a query for it may go unanswered.
  if (channel === undefined) return general;
  const slope = await driver.trigger({ ...choice, channel })?.slope.read(scpi);
  const table = driver.trigger({ ...choice, channel, ...(slope && { slope }) });
  return { ...general, ...(await readTable<TriggerSettings>(scpi, table ?? {})) };
}

export async function triggerCommands(
  { driver, scpi }: ConnectedInstrument,
  { sweep, ...change }: Trigger,
  now: Trigger,
): Promise<string[]> {
  const last = await commandsOf(scpi, { sweep: driver.sweep }, { sweep });
  if (Object.keys(change).length === 0) return last;
  const wanted = completed(change, now);
  const { type, channel, slope = "rising" } = wanted;
  if (channel === undefined) {
    // Putting back a trigger whose source we have no name for leaves the source alone.
    if (Object.keys(change).join() === "type" && type === now.type) return last;
    throw refusal("The trigger's source is not one of the channels.", "Give trigger.channel too.");
  }
  const table = driver.trigger({ type, channel, slope });
  if (!table) throw lacking("The trigger type", type);
  const commands = await commandsOf<TriggerSettings>(
    scpi,
    { type: driver.triggerType, ...table },
    wanted,
  );
  return [...commands, ...last];
}

const refusal = (message: string, remedy: string): BrokerError =>
  new BrokerError("INVALID_ARGUMENT", message, { remedy });

const hasWidth = ({ narrowerThanS, widerThanS }: Trigger): boolean =>
  (narrowerThanS ?? widerThanS) !== undefined;

/** A scope keeps a source, slope and level for each type, so a change of type must carry them over. */
function completed(change: Trigger, now: Trigger): Trigger & Pick<TriggerSettings, "type"> {
  const implied = hasWidth(change) ? "pulse" : change.upperLevelV === undefined ? "edge" : "runt";
  const { type = implied } = change;
  const { channel, slope, levelV, upperLevelV, narrowerThanS, widerThanS } = now;
  if (type === "edge" && now.type === "edge" && implied === "edge")
    return { channel, ...change, type };

  const wanted = {
    ...{ channel, slope, levelV },
    ...(type === "runt" && { upperLevelV }),
    ...(type === "pulse" && !hasWidth(change) && { narrowerThanS, widerThanS }),
    ...change,
    type,
  };
  const widths = [wanted.narrowerThanS, wanted.widerThanS].filter(Boolean).length;
  // A pulse trigger that was set at the panel may have a condition that we have no name for.
  if (type === "pulse" ? widths > 1 || (widths === 0 && now.type !== type) : widths > 0) {
    throw refusal(
      "A pulse trigger has one width, and other triggers have none.",
      'Give either trigger.narrowerThanS or trigger.widerThanS, and only with the type "pulse".',
    );
  }
  const isSound =
    wanted.upperLevelV === undefined
      ? type !== "runt"
      : type === "runt" && wanted.upperLevelV > (wanted.levelV ?? -Infinity);
  if (isSound) return wanted;
  throw refusal(
    "A runt trigger has two levels, and other triggers have one.",
    'Give a trigger.upperLevelV that is above trigger.levelV, and only with the type "runt".',
  );
}
