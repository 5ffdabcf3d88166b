// The knobs that every scope has, as commands. A dialect gives them its own headers and words.
import { channelWords, numberSetting, scientific, wordSetting, type Command } from "./commands.js";
import type { ScopeModel } from "./model.js";

export interface Words {
  /** The first of each is how it answers. */
  on: string[];
  off: string[];
  coupling: Partial<Record<"dc" | "ac" | "gnd", string>>;
  channel: string;
  rising: string;
  falling: string;
  /** -1 where a positive offset raises the trace. */
  offsetSign: number;
  /** How it prints a number that has this unit. */
  format?(value: number, unit: string): string;
}

type Knob =
  | "enabled"
  | "probe"
  | "coupling"
  | "scale"
  | "offset"
  | "timebase"
  | "delay"
  | "depth"
  | "source"
  | "slope"
  | "level"
  | "sweep";

export function panel(scope: ScopeModel, words: Words): Record<Knob, Command> {
  const { setup, trigger } = scope;
  const { offsetSign } = words;
  const printed = (unit: string) => (value: number) =>
    words.format?.(value, unit) ?? scientific(value);
  const switchWords = [
    ...words.on.map((word): [string, boolean] => [word, true]),
    ...words.off.map((word): [string, boolean] => [word, false]),
  ];
  const couplings = (["dc", "ac", "gnd"] as const).flatMap((value): [string, typeof value][] => {
    const word = words.coupling[value];
    return word ? [[word, value]] : [];
  });
  return {
    enabled: wordSetting(
      switchWords,
      (n) => scope.channel(n).enabled,
      (on, n) => (scope.channel(n).enabled = on),
    ),
    probe: numberSetting(
      (n) => scope.channel(n).probe,
      (ratio, n) => scope.setProbe(n, ratio),
      printed(""),
    ),
    coupling: wordSetting(
      couplings,
      (n) => scope.channel(n).coupling,
      (value, n) => (scope.channel(n).coupling = value),
    ),
    scale: numberSetting(
      (n) => scope.channel(n).voltsPerDiv,
      (volts, n) => scope.setScale(n, volts),
      printed("V"),
    ),
    offset: numberSetting(
      (n) => offsetSign * scope.channel(n).offsetV,
      (volts, n) => scope.setOffset(n, offsetSign * volts),
      printed("V"),
    ),
    timebase: numberSetting(
      () => setup.secondsPerDiv,
      (seconds) => scope.setTimebase(seconds),
      printed("S"),
    ),
    delay: numberSetting(
      () => setup.delayS,
      (seconds) => (setup.delayS = seconds),
      printed("S"),
    ),
    depth: numberSetting(
      () => setup.depth,
      (samples) => scope.setDepth(samples),
      String,
    ),
    source: wordSetting(
      channelWords(words.channel),
      () => trigger.channel,
      (n) => (trigger.channel = n),
    ),
    slope: wordSetting(
      [
        [words.rising, "rising"],
        [words.falling, "falling"],
      ],
      () => trigger.slope,
      (slope) => (trigger.slope = slope),
    ),
    level: numberSetting(
      () => trigger.levelV,
      (volts) => (trigger.levelV = volts),
      printed("V"),
    ),
    sweep: wordSetting(
      [
        ["AUTO", "auto"],
        ["NORMal", "normal"],
      ],
      () => trigger.sweep,
      (sweep) => (trigger.sweep = sweep),
    ),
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
