// The SDS1000X-E and its like, whose commands come from LeCroy's and not from SCPI.
import { parseNumber, type ScpiClient } from "../../scpi/client.js";
import {
  channelIn,
  choice,
  dataBlock,
  depth,
  numeric,
  polarity,
  stateBy,
  toggle,
} from "../common.js";
import type { Dialect, Driver, Setting, TriggerChoice, TriggerTable } from "../driver.js";
import { inlineAveraging, siglentStates, SLOW_GAP_MS, withSuffix } from "../siglent/driver.js";

const DIVISIONS = 14;
const CODES_PER_DIV = 25;

export const dialect: Dialect = {
  // Teledyne's T3DSO1000 is an SDS1000X-E under another name.
  fits: ({ maker, model }) =>
    maker.startsWith("SIGLENT")
      ? /^SDS(1\d{3}X(-[CEU]|\+)?|2\d{3}X(-E)?)$/.test(model)
      : maker.includes("TELEDYNE") && /^T3DSO1\d{3}$/.test(model),
  driverFor: () => driver,
};

/** The trigger's type, "SR", its source, "HT", its condition, "HV" and that condition's time. */
const selection = async (scpi: ScpiClient): Promise<string[]> =>
  (await scpi.query("TRSE?")).toUpperCase().replace(/^\S+ /, "").split(",");

const typeWords = { edge: "EDGE", pulse: "GLIT", runt: "RUNT" };
/** A runt must have a condition, so it is given one that every runt meets. */
const usualConditions = { edge: ",HT,OFF", pulse: "", runt: ",HT,PL,HV,2E-9S" };

function trigger({ type, channel }: TriggerChoice): TriggerTable {
  const width = (condition: string): Setting<number> => ({
    async read(scpi) {
      const [, , , , held, , time = ""] = await selection(scpi);
      return held === condition
        ? parseNumber(time.replace(/[MUNP]S$/, (unit) => unit.toLowerCase()))
        : undefined;
    },
    write: (seconds) => [`TRSE GLIT,SR,C${channel},HT,${condition},HV,${seconds.toExponential()}S`],
  });
  const level = numeric(`C${channel}:TRLV`);
  return {
    channel: {
      read: async (scpi) => channelIn((await selection(scpi))[2] ?? ""),
      write: (n) => [`TRSE ${typeWords[type]},SR,C${n}${usualConditions[type]}`],
    },
    slope: polarity(`C${channel}:TRSL`),
    ...(type === "runt"
      ? { upperLevelV: level, levelV: numeric(`C${channel}:TRLV2`) }
      : { levelV: level }),
    ...(type === "pulse" && { narrowerThanS: width("PS"), widerThanS: width("PL") }),
  };
}

const memoryDepth = depth("MSIZ", withSuffix);
const NEW_ACQUISITION_BIT = 1;

const driver: Driver = {
  divisions: DIVISIONS,
  commandGapMs: SLOW_GAP_MS,
  setup: ["CHDR OFF"],
  channel: (n) => ({
    enabled: toggle(`C${n}:TRA`),
    probe: numeric(`C${n}:ATTN`),
    coupling: choice(`C${n}:CPL`, { dc: "D1M", ac: "A1M", gnd: "GND" }),
    bandwidthLimit: {
      read: async (scpi) => (await scpi.query("BWL?")).includes(`C${n},ON`),
      write: (on) => [`BWL C${n},${on ? "ON" : "OFF"}`],
    },
    voltsPerDiv: numeric(`C${n}:VDIV`),
    offsetV: numeric(`C${n}:OFST`, -1),
  }),
  timebase: {
    secondsPerDiv: numeric("TDIV"),
    delayS: numeric("TRDL"),
    depth: memoryDepth,
    averages: inlineAveraging("ACQW", "SAMPLING", "AVERAGE"),
  },
  triggerType: {
    async read(scpi) {
      const [word] = await selection(scpi);
      return (["edge", "pulse", "runt"] as const).find((type) => typeWords[type] === word);
    },
    // The source's command sets the type too.
    write: () => [],
  },
  trigger,
  sweep: choice("TRMD", { auto: "AUTO", normal: "NORM" }),
  needsRunning: ["depth", "averages"],
  actions: { run: ["TRMD AUTO"], stop: ["STOP"], single: ["TRMD SINGLE"], force: ["FRTR"] },
  state: stateBy("SAST?", siglentStates),
  armingMs: 2000,
  forgetTrigger: (scpi) => scpi.number("INR?"),
  hasTriggered: async (scpi) => ((await scpi.number("INR?")) & NEW_ACQUISITION_BIT) !== 0,

  // The guide has neither an error queue nor *ESR?.
  async errors(scpi) {
    const codes = { command: await scpi.number("CMR?"), execution: await scpi.number("EXR?") };
    return Object.entries(codes).flatMap(([kind, code]) => (code ? [`${kind} error ${code}`] : []));
  },

  async trace(scpi, channel) {
    scpi.send("WFSU SP,0,NP,0,FP,0");
    const spanS = DIVISIONS * (await scpi.number("TDIV?"));
    const rateHz = await scpi.number("SARA?");
    const sampleCount = Math.round(await scpi.number(`SANU? C${channel}`));
    return {
      sampleCount,
      sampleIntervalS: 1 / rateHz,
      startTimeS: (await scpi.number("TRDL?")) - spanS / 2,
      coding: {
        encoding: "i8",
        zeroCode: 0,
        perCode: (await scpi.number(`C${channel}:VDIV?`)) / CODES_PER_DIV,
        offset: -(await scpi.number(`C${channel}:OFST?`)),
      },
      codes: () => dataBlock(scpi, `C${channel}:WF? DAT2`, sampleCount, { lineEnds: 2 }),
    };
  },

  unitQuery: (channel) => `C${channel}:UNIT?`,
  // The trace's own spacing comes from the rate, so the rate would be no second opinion.
  sampling: async (scpi) => ({ depth: await memoryDepth.read(scpi) }),
  async measure(scpi, channel, end) {
    const reply = await scpi.query(`C${channel}:PAVA? ${end.toUpperCase()}`);
    return parseNumber(reply.split(",").at(-1) ?? "");
  },
  screenshot: (scpi) => scpi.ask("SCDP").barePicture(),
};
