import {
  action,
  channelWords,
  numberIn,
  numberSetting,
  only,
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
  codeBlock,
  measured,
  NO_VALUE,
  screenBlock,
  stored,
  type Converter,
  type Stored,
} from "../../simulator/output.js";
import { errorQueue, ofType, panel, widthWhen } from "../../simulator/panel.js";

/** Code 0 is kept for holes. */
const byteCodes: Converter = { bytes: 1, middle: 128, codesPerDiv: 25, range: [1, 255] };
const wordCodes: Converter = { bytes: 2, middle: 32_768, codesPerDiv: 6400, range: [256, 65_280] };
/** The most points of the record that the scope measures, which is all that it has of an average. */
const MEASUREMENT_POINTS = 62_500;

/** Bit 3 is "running", bit 5 "waiting"; bit 12 is always set, to catch those who do not mask. */
const conditions = { stopped: 4096, waiting: 4136, triggered: 4104, free: 4104 };

const signed = (value: number): string =>
  `${value < 0 ? "" : "+"}${scientific(value).toUpperCase()}`;

const traits = { divisions: 10, depths: [10e3, 100e3, 1e6, 4e6], armingMs: 8 };

export const simulator: SimulatorDialect = {
  maker: "KEYSIGHT TECHNOLOGIES",
  models: {
    "DSO-X 3024T": { ...traits, firmware: "07.50.2021102830" },
    HD304MSO: { ...traits, firmware: "10.00" },
  },
  commands(scope) {
    const knobs = panel(scope, {
      enabled: { 1: true, ON: true, 0: false, OFF: false },
      coupling: { DC: "dc", AC: "ac" },
      slope: { POSitive: "rising", NEGative: "falling" },
      bandwidthLimit: { 1: true, ON: true, 0: false, OFF: false },
      type: { EDGE: "edge", GLITch: "pulse", RUNT: "runt" },
      when: { LESSthan: "narrower", GREaterthan: "wider" },
      acquisition: ["NORMal", "AVERage"],
      channel: "CHANnel",
      offsetSign: 1,
      format: signed,
    });
    const measurement = (item: string): Command => ({
      query: (_, source) => signed(measured(scope, Number(source.at(-1)), item) ?? NO_VALUE),
    });
    return {
      "CHANnel#:DISPlay": knobs.enabled,
      "CHANnel#:PROBe": knobs.probe,
      "CHANnel#:COUPling": knobs.coupling,
      "CHANnel#:UNITs": { query: () => "VOLT" },
      "CHANnel#:SCALe": knobs.voltsPerDiv,
      "CHANnel#:OFFSet": knobs.offsetV,
      "TIMebase:SCALe": knobs.secondsPerDiv,
      ...positionCommands(scope),
      "ACQuire:POINts[:ANALog]": knobs.depth,
      "CHANnel#:BWLimit": knobs.bandwidthLimit,
      "ACQuire:SRATe": knobs.rate,
      "ACQuire:TYPE": knobs.acquisition,
      "ACQuire:COUNt": knobs.averages,
      "TRIGger:MODE": knobs.type,
      ...ofType(scope, "edge", "TRIGger[:EDGE]", {
        SOURce: knobs.source,
        SLOPe: knobs.slope,
        LEVel: knobs.levelV,
      }),
      ...ofType(scope, "pulse", "TRIGger:GLITch", {
        ...{ SOURce: knobs.source, POLarity: knobs.polarity, LEVel: knobs.levelV },
        QUALifier: knobs.when,
        LESSthan: widthWhen(scope, "narrower", knobs.widthS),
        GREaterthan: widthWhen(scope, "wider", knobs.widthS),
      }),
      ...ofType(scope, "runt", "TRIGger", {
        "RUNT:SOURce": knobs.source,
        "RUNT:POLarity": knobs.polarity,
        "RUNT:QUALifier": only("NONE"),
        "LEVel:HIGH": beforeSource(knobs.upperLevelV),
        "LEVel:LOW": beforeSource(knobs.levelV),
      }),
      TER: { query: () => (scope.takeAcquisitionEvent() ? "+1" : "+0") },
      "MEASure:VMAX": measurement("MAX"),
      "MEASure:VMIN": measurement("MIN"),
      "TRIGger:SWEep": knobs.sweep,
      "TRIGger:FORCe": action(() => scope.force()),
      "OPERegister:CONDition": { query: () => `+${conditions[scope.state]}` },
      RUN: action(() => scope.run()),
      STOP: action(() => scope.stop()),
      SINGle: action(() => scope.single()),
      "SYSTem:ERRor": errorQueue(scope),
      "DISPlay:DATA": { query: () => screenBlock(scope, 8) },
      ...waveformCommands(scope),
    };
  },
};

/** A level whose command names its source too, as "0.5,CHAN1". */
const beforeSource = (level: Command): Command => ({
  ...level,
  set: (argument, suffix) => level.set?.(argument.replace(/,.*/, ""), suffix),
});

/** The position is that of the reference: mid-screen, or one division from an edge. */
function positionCommands({ setup }: ScopeModel): Commands {
  const reference = { divisions: 0 };
  const shiftS = (): number => reference.divisions * setup.secondsPerDiv;
  const position = {
    get: () => setup.delayS + shiftS(),
    set: (seconds: number) => (setup.delayS = seconds - shiftS()),
  };
  return {
    "TIMebase:REFerence": wordSetting(slot(reference, "divisions"), {
      LEFT: -4,
      CENTer: 0,
      RIGHt: 4,
    }),
    "TIMebase:POSition": numberSetting(position, signed),
  };
}

function waveformCommands(scope: ScopeModel): Commands {
  const transfer = { mode: "NORM", channel: 1, converter: byteCodes };
  let [wanted, isFirstPreamble] = [1000, true];
  /** The whole record comes only from a stopped scope that does not average, and only if asked for. */
  function chosen(): Stored | undefined {
    const isWhole =
      transfer.mode !== "NORM" && scope.state === "stopped" && scope.setup.averages === 1;
    const most = isWhole ? Infinity : transfer.mode === "MAX" ? MEASUREMENT_POINTS : 1000;
    return stored(scope, transfer.channel, Math.min(wanted, most));
  }

  function preamble(): string {
    if (isFirstPreamble) {
      isFirstPreamble = false;
      return "+0";
    }
    const [source, { converter }] = [chosen(), transfer];
    const { depth = 0, sampleIntervalS = 0, startTimeS = 0 } = source?.record ?? {};
    const { voltsPerDiv = 0, offsetV = 0 } = source?.channel ?? {};
    const time = [signed(sampleIntervalS), signed(startTimeS), "+0"];
    const volts = [
      signed(voltsPerDiv / converter.codesPerDiv),
      signed(offsetV),
      `+${converter.middle}`,
    ];
    return [`+${converter.bytes - 1}`, "+0", `+${depth}`, "+1", ...time, ...volts].join(",");
  }

  const channel = slot(
    transfer,
    "channel",
    (n) => (scope.channel((transfer.channel = n)).enabled = true),
  );
  return {
    "WAVeform:SOURce": wordSetting(channel, channelWords("CHANnel")),
    "WAVeform:FORMat": wordSetting(slot(transfer, "converter"), {
      BYTE: byteCodes,
      WORD: wordCodes,
    }),
    "WAVeform:BYTeorder": only("LSBFirst"),
    "WAVeform:UNSigned": only("1", "ON"),
    "WAVeform:POINts:MODE": remembered(slot(transfer, "mode"), "NORMal", "MAXimum", "RAW"),
    "WAVeform:POINts": {
      query: () => `+${chosen()?.record.depth ?? 0}`,
      set: (argument) =>
        (wanted = /^MAX/i.test(argument)
          ? Infinity
          : Math.max(100, Math.round(numberIn(argument)))),
    },
    "WAVeform:PREamble": { query: preamble },
    "WAVeform:DATA": { query: () => codeBlock(chosen(), transfer.converter, { digits: 8 }) },
  };
}
