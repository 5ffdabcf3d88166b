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
  codeBlock,
  measured,
  NO_VALUE,
  screenBlock,
  stored,
  type Converter,
  type Stored,
} from "../../simulator/output.js";
import { errorQueue, ofType, panel, whileRunning, widthWhen } from "../../simulator/panel.js";

const PAGE_BYTES = 250_000;
const statusWords = { stopped: "STOP", waiting: "WAIT", triggered: "TD", free: "AUTO" };

const ds1000z = { divisions: 12, depths: [12e3, 120e3, 1.2e6, 12e6, 24e6], armingMs: 8 };
const newer = { divisions: 10, depths: [10e3, 100e3, 1e6, 10e6, 25e6], armingMs: 8 };
/** This firmware's preamble always gives the screen's points. */
const SCREEN_COUNTING_FIRMWARE = "00.04.02.SP4";

export const simulator: SimulatorDialect = {
  maker: "RIGOL TECHNOLOGIES",
  models: {
    DS1104Z: { ...ds1000z, firmware: "00.04.05" },
    DS1054Z: { ...ds1000z, firmware: SCREEN_COUNTING_FIRMWARE },
    MSO5074: { ...newer, firmware: "00.01.03.00.03" },
    DHO804: { ...newer, firmware: "00.01.03" },
    MHO98: { ...newer, firmware: "00.01.00" },
  },
  commands(scope, model) {
    const knobs = panel(scope, {
      enabled: { 1: true, ON: true, 0: false, OFF: false },
      coupling: { DC: "dc", AC: "ac", GND: "gnd" },
      slope: { POSitive: "rising", NEGative: "falling" },
      bandwidthLimit: { "20M": true, OFF: false },
      type: { EDGE: "edge", PULSe: "pulse", RUNT: "runt" },
      when: { LESS: "narrower", GREater: "wider" },
      acquisition: ["NORMal", "AVERages"],
      channel: "CHANnel",
      offsetSign: -1,
    });
    const isDs1000z = model.endsWith("Z");
    // An MSO5000 stays in single sweep until it is given another.
    const staysSingle = model.startsWith("MSO5");
    let isSingleSweep = false;
    return {
      "CHANnel#:DISPlay": knobs.enabled,
      "CHANnel#:PROBe": knobs.probe,
      "CHANnel#:COUPling": knobs.coupling,
      "CHANnel#:UNITs": { query: () => "VOLT" },
      "CHANnel#:SCALe": knobs.voltsPerDiv,
      "CHANnel#:OFFSet": knobs.offsetV,
      "TIMebase[:MAIN]:SCALe": knobs.secondsPerDiv,
      "TIMebase[:MAIN]:OFFSet": knobs.delayS,
      "ACQuire:MDEPth": whileRunning(scope, knobs.depth),
      "CHANnel#:BWLimit": knobs.bandwidthLimit,
      "ACQuire:SRATe": knobs.rate,
      "ACQuire:TYPE": knobs.acquisition,
      "ACQuire:AVERages": knobs.averages,
      "TRIGger:MODE": knobs.type,
      ...ofType(scope, "edge", "TRIGger:EDGe", {
        SOURce: knobs.source,
        SLOPe: knobs.slope,
        LEVel: knobs.levelV,
      }),
      ...ofType(scope, "pulse", "TRIGger:PULSe", {
        SOURce: knobs.source,
        LEVel: knobs.levelV,
        ...(isDs1000z
          ? { WHEN: polarityAndCondition(scope), WIDTh: knobs.widthS }
          : {
              POLarity: knobs.polarity,
              WHEN: knobs.when,
              UWIDth: widthWhen(scope, "narrower", knobs.widthS),
              LWIDth: widthWhen(scope, "wider", knobs.widthS),
            }),
      }),
      ...ofType(scope, "runt", "TRIGger:RUNT", {
        ...{ SOURce: knobs.source, POLarity: knobs.polarity, WHEN: only("NONE") },
        ...{ ALEVel: knobs.upperLevelV, BLEVel: knobs.levelV },
      }),
      "TRIGger:SWEep": {
        query: (suffix, argument) =>
          isSingleSweep ? "SING" : (knobs.sweep.query?.(suffix, argument) ?? ""),
        set(argument, suffix) {
          knobs.sweep.set?.(argument, suffix);
          isSingleSweep = false;
        },
      },
      ...(isDs1000z && {
        "TRIGger:POSition": {
          query: () => String(scope.acquisitionsSinceArming > 0 ? scope.setup.depth / 2 : -2),
        },
      }),
      "MEASure:ITEM": {
        query(_, argument) {
          const [item = "", source = ""] = argument.split(",");
          return scientific(measured(scope, Number(source.at(-1)), item) ?? NO_VALUE);
        },
      },
      CLEar: action(() => scope.clearRecord()),
      "TRIGger:STATus": { query: () => statusWords[scope.state] },
      RUN: action(() => (isSingleSweep ? scope.single() : scope.run())),
      STOP: action(() => scope.stop()),
      SINGle: action(() => {
        isSingleSweep = staysSingle;
        scope.single();
      }),
      TFORce: action(() => scope.force()),
      "SYSTem:ERRor[:NEXT]": errorQueue(scope),
      "DISPlay:DATA": { query: () => screenBlock(scope, 9) },
      ...waveformCommands(scope, /^[DM]HO/.test(model)),
    };
  },
};

const polarityAndCondition = ({ trigger }: ScopeModel): Command =>
  remembered(
    {
      get: () =>
        (trigger.slope === "rising" ? "P" : "N") + (trigger.when === "wider" ? "GR" : "LES"),
      set(word) {
        trigger.slope = word.startsWith("P") ? "rising" : "falling";
        trigger.when = word.endsWith("GR") ? "wider" : "narrower";
      },
    },
    ...["PGReater", "PLESs", "NGReater", "NLESs"],
  );

function waveformCommands(scope: ScopeModel, isDho: boolean): Commands {
  const screenPoints = 100 * scope.traits.divisions;
  const transfer = { channel: 1, mode: "NORM", format: "BYTE" };
  const page = { start: 1, stop: screenPoints, wasRead: false };
  const converter = (): Converter =>
    transfer.format === "WORD"
      ? { bytes: 2, middle: 32_768, codesPerDiv: 7500, range: [0, 65_535] }
      : { bytes: 1, middle: 127, codesPerDiv: 25, range: [0, 255] };

  /** The preamble's origin is a whole number of codes, so mid-screen is the offset rounded to one. */
  function chosen(): Stored | undefined {
    const source = stored(
      scope,
      transfer.channel,
      transfer.mode === "RAW" ? Infinity : screenPoints,
    );
    if (!source) return undefined;
    const perCode = source.channel.voltsPerDiv / converter().codesPerDiv;
    const offsetV = Math.round(source.channel.offsetV / perCode) * perCode;
    return { ...source, channel: { ...source.channel, offsetV } };
  }

  function preamble(): string[] {
    const source = chosen();
    const { depth = 0, sampleIntervalS = 0, startTimeS = 0 } = source?.record ?? {};
    const { voltsPerDiv = 1, offsetV = 0 } = source?.channel ?? {};
    const perCode = voltsPerDiv / converter().codesPerDiv;
    const points = scope.traits.firmware === SCREEN_COUNTING_FIRMWARE ? screenPoints : depth;
    return [
      transfer.format === "WORD" ? 1 : 0,
      transfer.mode === "RAW" ? 2 : 0,
      isDho && page.wasRead ? page.stop - page.start + 1 : points,
      1,
      scientific(sampleIntervalS),
      scientific(startTimeS),
      0,
      scientific(perCode),
      Math.round(-offsetV / perCode),
      converter().middle,
    ].map(String);
  }

  function data(): Iterable<Buffer> {
    const source = transfer.mode === "RAW" && scope.state !== "stopped" ? undefined : chosen();
    const most = Math.min(page.stop, source?.record.depth ?? 0) - page.start + 1;
    const fits = most * converter().bytes <= PAGE_BYTES;
    if (!fits) scope.report(new ScpiFault(-222, "Data out of range"));
    page.wasRead = transfer.mode === "RAW";
    const from = page.start - 1;
    return codeBlock(fits ? source : undefined, converter(), { from, most, digits: 9 });
  }

  const mode = slot(transfer, "mode", (word) => {
    if (word !== transfer.mode)
      Object.assign(page, { start: 1, stop: screenPoints, wasRead: false });
    transfer.mode = word;
  });
  const fields = ["XINCrement", "XORigin", "XREFerence", "YINCrement", "YORigin", "YREFerence"];
  return {
    "WAVeform:SOURce": wordSetting(slot(transfer, "channel"), channelWords("CHANnel")),
    "WAVeform:MODE": remembered(mode, "NORMal", "RAW"),
    "WAVeform:FORMat": remembered(slot(transfer, "format"), "BYTE", ...(isDho ? ["WORD"] : [])),
    "WAVeform:STARt": positionSetting(slot(page, "start"), 1),
    "WAVeform:STOP": positionSetting(slot(page, "stop")),
    "WAVeform:PREamble": { query: () => preamble().join(",") },
    ...Object.fromEntries(
      fields.map((name, at) => [`WAVeform:${name}`, { query: () => preamble()[4 + at] ?? "" }]),
    ),
    "WAVeform:DATA": { query: data },
  };
}
