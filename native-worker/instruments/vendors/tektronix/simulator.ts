import {
  action,
  channelWords,
  only,
  positionSetting,
  remembered,
  scientific,
  slot,
  wordSetting,
  type Command,
  type Commands,
  type SimulatorDialect,
} from "../../simulator/commands.js";
import { ScpiFault, type ScopeModel } from "../../simulator/model.js";
import {
  barePicture,
  codeBlock,
  screenPng,
  stored,
  type Converter,
  type Stored,
} from "../../simulator/output.js";
import { panel } from "../../simulator/panel.js";

const statusWords = { stopped: "SAV", waiting: "REA", triggered: "TRI", free: "AUTO" };

export const simulator: SimulatorDialect = {
  identity: (model, serial) => `TEKTRONIX,${model},${serial},CF:91.1CT FV:2.0.3`,
  models: ["MSO54"],
  divisions: 10,
  depths: [10e3, 100e3, 1e6, 10e6, 25e6],
  armingMs: 0,
  commands(scope) {
    const knobs = panel(scope, {
      enabled: { 1: true, ON: true, 0: false, OFF: false },
      coupling: { DC: "dc", AC: "ac" },
      slope: { RISe: "rising", FALL: "falling" },
      channel: "CH",
      offsetSign: 1,
    });
    const words = { stopAfter: "RUNST", header: "1" };
    const start = (): void => (words.stopAfter === "SEQ" ? scope.single() : scope.run());
    const commands: Commands = {
      HEADer: remembered(slot(words, "header"), "0", "OFF", "1", "ON"),
      VERBose: only("0", "OFF"),
      "DISPlay:WAVEView[1]:CH#:STATE": knobs.enabled,
      "CH#:PROBEFunc:EXTAtten": knobs.probe,
      "CH#:COUPling": knobs.coupling,
      "CH#:SCAle": knobs.voltsPerDiv,
      "CH#:OFFSet": knobs.offsetV,
      "CH#:POSition": only("0"),
      "HORizontal:SCAle": knobs.secondsPerDiv,
      "HORizontal:DELay:MODe": only("1", "ON"),
      "HORizontal:DELay:TIMe": knobs.delayS,
      "HORizontal:MODe": only("MANual"),
      "HORizontal[:MODe]:RECOrdlength": knobs.depth,
      "TRIGger:A:TYPe": only("EDGE"),
      "TRIGger:A:EDGE:SOUrce": knobs.source,
      "TRIGger:A:EDGE:SLOpe": knobs.slope,
      "TRIGger:A:LEVel:CH#": knobs.levelV,
      "TRIGger:A:MODe": knobs.sweep,
      "TRIGger:STATE": { query: () => statusWords[scope.state] },
      TRIGger: action(() => scope.force()),
      "ACQuire:STOPAfter": remembered(slot(words, "stopAfter"), "RUNSTop", "SEQuence"),
      "ACQuire:STATE": wordSetting(
        { get: () => scope.state !== "stopped", set: (on) => (on ? start() : scope.stop()) },
        { 1: true, ON: true, RUN: true, 0: false, OFF: false, STOP: false },
      ),
      ALLEv: {
        query: () =>
          scope.errors
            .splice(0)
            .map(({ number, message }) => `${-number},"${message}"`)
            .join(",") || '0,"No events to report"',
      },
      ...fileCommands(scope),
      ...waveformCommands(scope),
    };
    return withHeaders(commands, () => /^(1|ON)$/.test(words.header));
  },
};

/** Until it is told not to, the scope repeats the header before each answer. */
function withHeaders(commands: Commands, isOn: () => boolean): Commands {
  const echoing = (header: string, command: Command): Command => ({
    ...command,
    query:
      command.query &&
      ((suffix, argument) => {
        const reply = command.query?.(suffix, argument) ?? "";
        const echo = header
          .replace(/\[.*?\]/g, "")
          .replace("#", String(suffix))
          .toUpperCase();
        return isOn() && typeof reply === "string" ? `:${echo} ${reply}` : reply;
      }),
  });
  return Object.fromEntries(
    Object.entries(commands).map(([header, command]) => [header, echoing(header, command)]),
  );
}

/** A disk with room for one screenshot. */
function fileCommands(scope: ScopeModel): Commands {
  let saved: string | undefined;
  return {
    "SAVe:IMAGe": { set: (path) => (saved = path) },
    "FILESystem:READFile": {
      answers: true,
      set(path) {
        if (path !== saved) throw new ScpiFault(-256, "File name not found");
        return barePicture(screenPng(scope));
      },
    },
    "FILESystem:DELEte": action(() => (saved = undefined)),
  };
}

function waveformCommands(scope: ScopeModel): Commands {
  const data = { channel: 1, width: 1, stop: 2500 };
  const converter = (): Converter =>
    data.width === 2
      ? { bytes: 2, middle: 0, codesPerDiv: 6400, range: [-32_767, 32_767] }
      : { bytes: 1, middle: 0, codesPerDiv: 25, range: [-127, 127] };
  /** With no waveform the scope sets an error, and does not answer. */
  function chosen(): Stored {
    const source = stored(scope, data.channel);
    if (!source) throw new ScpiFault(-2244, "Source waveform is not active");
    return source;
  }
  const field = (value: (source: Stored) => number): Command => ({
    query: () => scientific(value(chosen())),
  });
  /** The trigger's place in what is sent; XZERO is what is left over. */
  const pointOffset = ({ record }: Stored): number =>
    Math.round(-record.startTimeS / record.sampleIntervalS);
  return {
    "DATa:SOUrce": wordSetting(slot(data, "channel"), channelWords("CH")),
    "DATa:ENCdg": only("SRIbinary"),
    "DATa:WIDth": wordSetting(slot(data, "width"), { 1: 1, 2: 2 }),
    "DATa:STARt": only("1"),
    "DATa:STOP": positionSetting(slot(data, "stop")),
    "WFMOutpre:XINcr": field(({ record }) => record.sampleIntervalS),
    "WFMOutpre:XZEro": field(
      (source) => source.record.startTimeS + pointOffset(source) * source.record.sampleIntervalS,
    ),
    "WFMOutpre:PT_Off": { query: () => String(pointOffset(chosen())) },
    "WFMOutpre:YMUlt": field(({ channel }) => channel.voltsPerDiv / converter().codesPerDiv),
    "WFMOutpre:YOFf": field(() => 0),
    "WFMOutpre:YUNit": { query: () => '"V"' },
    "WFMOutpre:YZEro": field(({ channel }) => channel.offsetV),
    CURVe: { query: () => codeBlock(chosen(), converter(), { most: data.stop }) },
  };
}
