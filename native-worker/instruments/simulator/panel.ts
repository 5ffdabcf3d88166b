// The knobs that every scope has, as commands. A dialect gives them its own headers and words.
import type {
  ChannelSettings,
  TimebaseSettings,
  TriggerSettings,
} from "../../../protocols/model/instruments.js";
import {
  channelWords,
  numberSetting,
  scientific,
  slot,
  wordSetting,
  type Command,
  type Slot,
} from "./commands.js";
import type { ScopeModel } from "./model.js";

export interface Words {
  enabled: Record<string, boolean>;
  coupling: Record<string, ChannelSettings["coupling"]>;
  slope: Record<string, TriggerSettings["slope"]>;
  /** What stands before a channel's number. */
  channel: string;
  /** -1 where a positive offset raises the trace. */
  offsetSign: number;
  /** How the scope prints a number that has this unit. */
  format?(value: number, unit: string): string;
}

type Knob =
  | Exclude<keyof ChannelSettings | keyof TimebaseSettings | keyof TriggerSettings, "channel">
  | "source";

export function panel(scope: ScopeModel, words: Words): Record<Knob, Command> {
  const { setup, trigger } = scope;
  const { offsetSign } = words;
  const quantity = (kept: Slot<number>, unit: string): Command =>
    numberSetting(kept, (value) => words.format?.(value, unit) ?? scientific(value));
  const ofChannel = <Key extends keyof ChannelSettings>(
    key: Key,
    set: Slot<ChannelSettings[Key]>["set"] = (value, n) => (scope.channel(n)[key] = value),
  ): Slot<ChannelSettings[Key]> => ({ get: (n) => scope.channel(n)[key], set });
  const probe = ofChannel("probe", (ratio, n) => scope.setProbe(n, ratio));
  const scale = ofChannel("voltsPerDiv", (volts, n) => scope.setScale(n, volts));
  const offset: Slot<number> = {
    get: (n) => offsetSign * scope.channel(n).offsetV,
    set: (volts, n) => scope.setOffset(n, offsetSign * volts),
  };
  const timebase = slot(setup, "secondsPerDiv", (seconds) => scope.setTimebase(seconds));
  const depth = slot(setup, "depth", (samples) => scope.setDepth(samples));
  return {
    enabled: wordSetting(ofChannel("enabled"), words.enabled),
    probe: quantity(probe, ""),
    coupling: wordSetting(ofChannel("coupling"), words.coupling),
    voltsPerDiv: quantity(scale, "V"),
    offsetV: quantity(offset, "V"),
    secondsPerDiv: quantity(timebase, "S"),
    delayS: quantity(slot(setup, "delayS"), "S"),
    depth: numberSetting(depth, String),
    source: wordSetting(slot(trigger, "channel"), channelWords(words.channel)),
    slope: wordSetting(slot(trigger, "slope"), words.slope),
    levelV: quantity(slot(trigger, "levelV"), "V"),
    sweep: wordSetting(slot(trigger, "sweep"), { AUTO: "auto", NORMal: "normal" }),
  };
}

/** Rigol and Siglent ignore a new depth while they are stopped. */
export const whileRunning = (scope: ScopeModel, command: Command): Command => ({
  ...command,
  set: (argument, suffix) => scope.state !== "stopped" && command.set?.(argument, suffix),
});

export const errorQueue = ({ errors }: ScopeModel): Command => ({
  query() {
    const fault = errors.shift();
    return fault ? `${fault.number},"${fault.message}"` : '0,"No error"';
  },
});
