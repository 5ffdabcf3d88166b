import {
  action,
  channelWords,
  numberIn,
  only,
  remembered,
  scientific,
  slot,
  wordSetting,
  type Commands,
  type SimulatorDialect,
} from "../../simulator/commands.js";
import type { ScopeModel } from "../../simulator/model.js";
import {
  codeBlock,
  screenBlock,
  stored,
  type Converter,
  type Stored,
} from "../../simulator/output.js";
import { errorQueue, panel } from "../../simulator/panel.js";

/** Code 0 is kept for holes. */
const converter: Converter = { bytes: 1, middle: 128, codesPerDiv: 25, range: [1, 255] };

/** Bit 3 is "running", bit 5 "waiting"; bit 12 is always set, to catch those who do not mask. */
const conditions = { stopped: 4096, waiting: 4136, triggered: 4104, free: 4104 };

const signed = (value: number): string =>
  `${value < 0 ? "" : "+"}${scientific(value).toUpperCase()}`;

export const simulator: SimulatorDialect = {
  identity: (model, serial) => `KEYSIGHT TECHNOLOGIES,${model},${serial},07.50.2021102830`,
  models: ["DSO-X 3024T"],
  divisions: 10,
  depths: [10e3, 100e3, 1e6, 4e6],
  armingMs: 20,
  commands(scope) {
    const knobs = panel(scope, {
      enabled: { 1: true, ON: true, 0: false, OFF: false },
      coupling: { DC: "dc", AC: "ac" },
      slope: { POSitive: "rising", NEGative: "falling" },
      channel: "CHANnel",
      offsetSign: 1,
      format: signed,
    });
    return {
      "CHANnel#:DISPlay": knobs.enabled,
      "CHANnel#:PROBe": knobs.probe,
      "CHANnel#:COUPling": knobs.coupling,
      "CHANnel#:UNITs": { query: () => "VOLT" },
      "CHANnel#:SCALe": knobs.voltsPerDiv,
      "CHANnel#:OFFSet": knobs.offsetV,
      "TIMebase:SCALe": knobs.secondsPerDiv,
      "TIMebase:POSition": knobs.delayS,
      "ACQuire:POINts[:ANALog]": knobs.depth,
      "TRIGger:MODE": only("EDGE"),
      "TRIGger[:EDGE]:SOURce": knobs.source,
      "TRIGger[:EDGE]:SLOPe": knobs.slope,
      "TRIGger[:EDGE]:LEVel": knobs.levelV,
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

function waveformCommands(scope: ScopeModel): Commands {
  const transfer = { mode: "NORM", channel: 1 };
  let [wanted, isFirstPreamble] = [1000, true];
  /** The whole record comes only in RAW mode, from a stopped scope, and if asked for. */
  function chosen(): Stored | undefined {
    const isWhole = transfer.mode === "RAW" && scope.state === "stopped";
    return stored(scope, transfer.channel, Math.min(wanted, isWhole ? Infinity : 1000));
  }

  function preamble(): string {
    if (isFirstPreamble) {
      isFirstPreamble = false;
      return "+0";
    }
    const source = chosen();
    const { depth = 0, sampleIntervalS = 0, startTimeS = 0 } = source?.record ?? {};
    const { voltsPerDiv = 0, offsetV = 0 } = source?.channel ?? {};
    const time = [signed(sampleIntervalS), signed(startTimeS), "+0"];
    const volts = [
      signed(voltsPerDiv / converter.codesPerDiv),
      signed(offsetV),
      `+${converter.middle}`,
    ];
    return ["+0", "+0", `+${depth}`, "+1", ...time, ...volts].join(",");
  }

  const channel = slot(
    transfer,
    "channel",
    (n) => (scope.channel((transfer.channel = n)).enabled = true),
  );
  return {
    "WAVeform:SOURce": wordSetting(channel, channelWords("CHANnel")),
    "WAVeform:FORMat": only("BYTE"),
    "WAVeform:UNSigned": only("1", "ON"),
    "WAVeform:POINts:MODE": remembered(slot(transfer, "mode"), "NORMal", "RAW"),
    "WAVeform:POINts": {
      query: () => `+${chosen()?.record.depth ?? 0}`,
      set: (argument) =>
        (wanted = /^MAX/i.test(argument)
          ? Infinity
          : Math.max(100, Math.round(numberIn(argument)))),
    },
    "WAVeform:PREamble": { query: preamble },
    "WAVeform:DATA": { query: () => codeBlock(chosen(), converter, { digits: 8 }) },
  };
}
