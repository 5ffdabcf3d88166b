// The knobs that every scope has, as commands. A dialect gives them its own headers and words.
import type { ChannelSettings, TimebaseSettings } from "../../../protocols/model/instruments.js";
import {
  channelWords,
  numberSetting,
  scientific,
  slot,
  wordSetting,
  type Command,
  type Commands,
  type Slot,
} from "./commands.js";
import { clamp, type ScopeModel } from "./model.js";
import type { Trigger } from "./trigger.js";

export interface Words {
  enabled: Record<string, boolean>;
  coupling: Record<string, ChannelSettings["coupling"]>;
  bandwidthLimit: Record<string, boolean>;
  type: Record<string, Trigger["type"]>;
  slope: Record<string, Trigger["slope"]>;
  when: Record<string, Trigger["when"]>;
  /** The mnemonics of plain sampling and of averaging. */
  acquisition: [plain: string, averaging: string];
  /** What stands before a channel's number. */
  channel: string;
  /** -1 where a positive offset raises the trace. */
  offsetSign: number;
  /** How the scope prints a number that has this unit. */
  format?(value: number, unit: string): string;
}

type Knob =
  | Exclude<keyof ChannelSettings | keyof TimebaseSettings | keyof Trigger, "channel">
  | "source"
  | "polarity"
  | "acquisition"
  | "rate";

export type Knobs = Record<Knob, Command>;

export function panel(scope: ScopeModel, words: Words): Knobs {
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
  let count = 16;
  const isAveraging: Slot<boolean> = {
    get: () => setup.averages > 1,
    set: (isOn) => (setup.averages = isOn ? count : 1),
  };
  const averages: Slot<number> = {
    get: () => count,
    set(wanted) {
      count = 2 ** Math.round(Math.log2(clamp(wanted, 2, 1024)));
      isAveraging.set(isAveraging.get(0), 0);
    },
  };
  const [plain, averaging] = words.acquisition;
  return {
    enabled: wordSetting(ofChannel("enabled"), words.enabled),
    probe: quantity(probe, ""),
    coupling: wordSetting(ofChannel("coupling"), words.coupling),
    bandwidthLimit: wordSetting(ofChannel("bandwidthLimit"), words.bandwidthLimit),
    voltsPerDiv: quantity(scale, "V"),
    offsetV: quantity(offset, "V"),
    secondsPerDiv: quantity(timebase, "S"),
    delayS: quantity(slot(setup, "delayS"), "S"),
    depth: numberSetting(depth, String),
    rate: { query: () => scientific(scope.rateHz) },
    acquisition: wordSetting(isAveraging, { [plain]: false, [averaging]: true }),
    averages: numberSetting(averages, String),
    type: wordSetting(slot(trigger, "type"), words.type),
    polarity: wordSetting(slot(trigger, "slope"), { POSitive: "rising", NEGative: "falling" }),
    when: wordSetting(slot(trigger, "when"), words.when),
    widthS: quantity(slot(trigger, "widthS"), "S"),
    upperLevelV: quantity(slot(trigger, "upperLevelV"), "V"),
    source: wordSetting(slot(trigger, "channel"), channelWords(words.channel)),
    slope: wordSetting(slot(trigger, "slope"), words.slope),
    levelV: quantity(slot(trigger, "levelV"), "V"),
    sweep: wordSetting(slot(trigger, "sweep"), { AUTO: "auto", NORMal: "normal" }),
  };
}

/** A command that is ignored, with no error, unless `isHeeded`. */
export const onlyIf = (isHeeded: () => boolean, command: Command): Command => ({
  ...command,
  set: (argument, suffix) => isHeeded() && command.set?.(argument, suffix),
});

/** Rigol and Siglent ignore a new depth unless they run in auto or normal sweep. */
export const whileRunning = (scope: ScopeModel, command: Command): Command =>
  onlyIf(() => scope.state !== "stopped" && !scope.isSingle, command);

/** The settings of one type of trigger, under its branch. They do not move a trigger of another type. */
export const ofType = (
  { trigger }: ScopeModel,
  type: Trigger["type"],
  branch: string,
  commands: Commands,
): Commands =>
  Object.fromEntries(
    Object.entries(commands).map(([leaf, command]) => [
      `${branch}:${leaf}`,
      onlyIf(() => trigger.type === type, command),
    ]),
  );

/** The width of a pulse, for a scope that has one command for each condition. */
export const widthWhen = (
  { trigger }: ScopeModel,
  when: Trigger["when"],
  width: Command,
): Command => onlyIf(() => trigger.when === when, width);

export const errorQueue = ({ errors }: ScopeModel): Command => ({
  query() {
    const fault = errors.shift();
    return fault ? `${fault.number},"${fault.message}"` : '0,"No error"';
  },
});
