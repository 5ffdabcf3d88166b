import {
  action,
  channelWords,
  only,
  positionSetting,
  remembered,
  scientific,
  slot,
  wordSetting,
  type Commands,
  type SimulatorDialect,
} from "../../simulator/commands.js";
import { ScpiFault, type ScopeModel } from "../../simulator/model.js";
import {
  codeBlock,
  screenBlock,
  stored,
  type Converter,
  type Stored,
} from "../../simulator/output.js";
import { errorQueue, panel, whileRunning } from "../../simulator/panel.js";

const SCREEN_POINTS = 1200;
const PAGE_BYTES = 250_000;
const statusWords = { stopped: "STOP", waiting: "WAIT", triggered: "TD", free: "AUTO" };

export const simulator: SimulatorDialect = {
  identity: (model, serial) => `RIGOL TECHNOLOGIES,${model},${serial},00.04.05`,
  models: ["DS1104Z", "DHO804"],
  divisions: 12,
  depths: [12e3, 120e3, 1.2e6, 12e6, 24e6],
  armingMs: 60,
  commands(scope, model) {
    const knobs = panel(scope, {
      enabled: { 1: true, ON: true, 0: false, OFF: false },
      coupling: { DC: "dc", AC: "ac", GND: "gnd" },
      slope: { POSitive: "rising", NEGative: "falling" },
      channel: "CHANnel",
      offsetSign: -1,
    });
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
      "TRIGger:MODE": only("EDGE"),
      "TRIGger:EDGe:SOURce": knobs.source,
      "TRIGger:EDGe:SLOPe": knobs.slope,
      "TRIGger:EDGe:LEVel": knobs.levelV,
      "TRIGger:SWEep": knobs.sweep,
      "TRIGger:STATus": { query: () => statusWords[scope.state] },
      RUN: action(() => scope.run()),
      STOP: action(() => scope.stop()),
      SINGle: action(() => scope.single()),
      TFORce: action(() => scope.force()),
      "SYSTem:ERRor[:NEXT]": errorQueue(scope),
      "DISPlay:DATA": { query: () => screenBlock(scope, 9) },
      ...waveformCommands(scope, model.startsWith("DHO")),
    };
  },
};

function waveformCommands(scope: ScopeModel, isDho: boolean): Commands {
  const transfer = { channel: 1, mode: "NORM", format: "BYTE" };
  const page = { start: 1, stop: SCREEN_POINTS, wasRead: false };
  const converter = (): Converter =>
    transfer.format === "WORD"
      ? { bytes: 2, middle: 32_768, codesPerDiv: 7500, range: [0, 65_535] }
      : { bytes: 1, middle: 127, codesPerDiv: 25, range: [0, 255] };

  /** The preamble's origin is a whole number of codes, so mid-screen is the offset rounded to one. */
  function chosen(): Stored | undefined {
    const source = stored(
      scope,
      transfer.channel,
      transfer.mode === "RAW" ? Infinity : SCREEN_POINTS,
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
    return [
      transfer.format === "WORD" ? 1 : 0,
      transfer.mode === "RAW" ? 2 : 0,
      isDho && page.wasRead ? page.stop - page.start + 1 : depth,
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
      Object.assign(page, { start: 1, stop: SCREEN_POINTS, wasRead: false });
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
