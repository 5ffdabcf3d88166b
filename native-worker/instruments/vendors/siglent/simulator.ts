import {
  action,
  channelWords,
  ignored,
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
import type { ScopeModel } from "../../simulator/model.js";
import {
  barePicture,
  block,
  codeBlock,
  measured,
  screenPng,
  stored,
  type Converter,
} from "../../simulator/output.js";
import { ofType, onlyIf, panel, whileRunning, widthWhen } from "../../simulator/panel.js";

export const statusWords = { stopped: "Stop", waiting: "Ready", triggered: "Trig'd", free: "Auto" };

/** The simulator sends less than the page size that it states, as some firmware does. */
const [STATED_PAGE, REAL_PAGE] = [1_000_000, 625_000];

const traits = { divisions: 10, depths: [10e3, 100e3, 1e6, 10e6, 50e6], armingMs: 8 };
/** With this firmware, the header of a block of words counts samples. */
const MISCOUNTING_FIRMWARE = "2.5.1.2.2.5";

export const simulator: SimulatorDialect = {
  maker: "Siglent Technologies",
  models: {
    "SDS2104X Plus": { ...traits, firmware: "1.5.2R3" },
    "SDS2104X+": { ...traits, firmware: "1.3.9R6" },
    "SDS824X HD": { ...traits, firmware: "4.8.12.1.1.6.5" },
    "SDS2104X HD": { ...traits, firmware: MISCOUNTING_FIRMWARE },
    SHS1102X: { ...traits, firmware: "1.1.9", divisions: 12, depths: [12e3, 120e3, 1.2e6, 12e6] },
  },
  commands(scope, model) {
    const knobs = panel(scope, {
      enabled: { ON: true, OFF: false },
      coupling: { DC: "dc", AC: "ac", GND: "gnd" },
      slope: { RISing: "rising", FALLing: "falling" },
      bandwidthLimit: { "20M": true, FULL: false },
      type: { EDGE: "edge", PULSe: "pulse", RUNT: "runt" },
      when: { LESSthan: "narrower", GREaterthan: "wider" },
      acquisition: ["NORMal", "AVERage"],
      channel: "C",
      offsetSign: -1,
    });
    const isHd = model.endsWith("HD");
    const chosen = { memory: isHd ? "AUTO" : "FMD", measured: 1 };
    return {
      CHDR: only("OFF"),
      "CHANnel#:SWITch": knobs.enabled,
      "CHANnel#:PROBe": {
        ...knobs.probe,
        set: (argument, n) => knobs.probe.set?.(argument.replace(/^VAL(UE)?,/i, ""), n),
      },
      "CHANnel#:COUPling": knobs.coupling,
      "CHANnel#:UNIT": { query: () => "V" },
      "CHANnel#:SCALe": knobs.voltsPerDiv,
      "CHANnel#:OFFSet": knobs.offsetV,
      "TIMebase:SCALe": knobs.secondsPerDiv,
      "TIMebase:DELay": knobs.delayS,
      "CHANnel#:BWLimit": knobs.bandwidthLimit,
      "ACQuire:MDEPth": onlyIf(() => chosen.memory === "FMD", depthCommand(scope, knobs.depth)),
      ...(isHd && { "ACQuire:MMANagement": remembered(slot(chosen, "memory"), "AUTO", "FMDepth") }),
      "ACQuire:SRATe": knobs.rate,
      "ACQuire:POINts": { query: () => scientific((scope.record ?? scope.setup).depth) },
      "ACQuire:TYPE": averagingCommand(scope, knobs.acquisition, knobs.averages),
      "ACQuire:CSWeep": ignored,
      "ACQuire:NUMAcq": { query: () => String(scope.acquisitionsSinceArming) },
      MEASure: only("ON"),
      "MEASure:SIMPle:SOURce": wordSetting(slot(chosen, "measured"), channelWords("C")),
      "MEASure:SIMPle:ITEM": ignored,
      "MEASure:SIMPle:VALue": {
        query: (_, item) => measured(scope, chosen.measured, item)?.toExponential(3) ?? "****",
      },
      "TRIGger:TYPE": knobs.type,
      ...ofType(scope, "edge", "TRIGger:EDGE", {
        SOURce: knobs.source,
        SLOPe: knobs.slope,
        LEVel: knobs.levelV,
      }),
      ...ofType(scope, "pulse", "TRIGger:PULSe", {
        ...{ SOURce: knobs.source, POLarity: knobs.polarity, LEVel: knobs.levelV },
        LIMit: knobs.when,
        TUPPer: widthWhen(scope, "narrower", knobs.widthS),
        TLOWer: widthWhen(scope, "wider", knobs.widthS),
      }),
      ...ofType(scope, "runt", "TRIGger:RUNT", {
        ...{ SOURce: knobs.source, POLarity: knobs.polarity, LIMit: only("GREaterthan") },
        ...{ TLOWer: ignored, HLEVel: knobs.upperLevelV, LLEVel: knobs.levelV },
      }),
      "TRIGger:MODE": modeCommand(scope, knobs.sweep),
      "TRIGger:STATus": { query: () => statusWords[scope.state] },
      "TRIGger:RUN": action(() => scope.run()),
      "TRIGger:STOP": action(() => scope.stop()),
      PRINt: { query: () => barePicture(screenPng(scope)) },
      ...waveformCommands(scope, isHd),
    };
  },
};

export const depthCommand = (scope: ScopeModel, depth: Command): Command => ({
  ...whileRunning(scope, depth),
  query: () =>
    scope.setup.depth < 1e6 ? `${scope.setup.depth / 1e3}K` : `${scope.setup.depth / 1e6}M`,
});

/** The count follows the kind of acquisition, as in "AVERAGE,16". */
export const averagingCommand = (
  { setup }: ScopeModel,
  kind: Command,
  count: Command,
): Command => ({
  query: () => `${kind.query?.(0, "") as string}${setup.averages > 1 ? `,${setup.averages}` : ""}`,
  set(argument) {
    const [word = "", times] = argument.split(",");
    kind.set?.(word, 0);
    if (times) count.set?.(times, 0);
  },
});

/** One setting is both the sweep and the way to start an acquisition. */
export const modeCommand = (scope: ScopeModel, sweep: Command): Command => ({
  query: (suffix, argument) =>
    scope.isSingle ? "SINGLE" : (sweep.query?.(suffix, argument) ?? ""),
  set(argument, suffix) {
    if (/^SING(LE)?$/i.test(argument)) return scope.single();
    if (/^FTRIG$/i.test(argument)) return scope.force();
    sweep.set?.(argument, suffix);
    scope.run();
  },
});

function waveformCommands(scope: ScopeModel, isHd: boolean): Commands {
  const transfer = { width: "BYTE", channel: 1, start: 0 };
  const converter = (): Converter =>
    transfer.width === "WORD"
      ? { bytes: 2, middle: 0, codesPerDiv: 7680, range: [-32_768, 32_767] }
      : { bytes: 1, middle: 0, codesPerDiv: 30, range: [-128, 127] };

  /** All zeros until something has been acquired. Volts are those before the probe. */
  function descriptor(): Buffer {
    const bytes = Buffer.alloc(346);
    const source = stored(scope, transfer.channel);
    if (!source) return bytes;
    const { voltsPerDiv, offsetV, probe } = source.channel;
    bytes.write("WAVEDESC");
    bytes.writeInt16LE(converter().bytes - 1, 32);
    bytes.writeInt32LE(source.record.depth, 116);
    bytes.writeInt32LE(1, 136);
    bytes.writeFloatLE(voltsPerDiv / probe, 156);
    bytes.writeFloatLE(-offsetV / probe, 160);
    bytes.writeFloatLE(isHd ? 7680 : converter().codesPerDiv, 164);
    bytes.writeInt16LE(isHd ? 12 : 8, 172);
    bytes.writeFloatLE(source.record.sampleIntervalS, 176);
    bytes.writeDoubleLE(source.record.delayS, 180);
    bytes.writeFloatLE(probe, 328);
    return bytes;
  }

  return {
    "WAVeform:SOURce": wordSetting(slot(transfer, "channel"), channelWords("C")),
    "WAVeform:STARt": positionSetting(slot(transfer, "start"), 0),
    "WAVeform:POINt": only("0"),
    "WAVeform:INTerval": only("1"),
    "WAVeform:MAXPoint": { query: () => String(STATED_PAGE) },
    "WAVeform:WIDTh": remembered(slot(transfer, "width"), "BYTE", "WORD"),
    "WAVeform:PREamble": {
      query: () => block(346, [descriptor()], { prefix: "DESC,", digits: 9 }),
    },
    "WAVeform:DATA": {
      query() {
        const page = { from: transfer.start, most: REAL_PAGE };
        const framing = {
          prefix: "DAT2,",
          digits: 9,
          end: "\n\n",
          countsSamples: scope.traits.firmware === MISCOUNTING_FIRMWARE,
        };
        return codeBlock(stored(scope, transfer.channel), converter(), { ...page, ...framing });
      },
    },
  };
}
