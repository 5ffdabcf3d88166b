// The SDS1000X-E and its like, whose commands come from LeCroy's and not from SCPI.
import {
  channelIn,
  choice,
  dataBlock,
  depth,
  errorBits,
  numeric,
  stateBy,
  toggle,
} from "../common.js";
import type { Driver } from "../driver.js";
import { siglentStates, withSuffix } from "../siglent/driver.js";

const DIVISIONS = 14;
const CODES_PER_DIV = 25;

export const driver: Driver = {
  speaks: (maker, model) =>
    maker.startsWith("SIGLENT") && /^SDS[12]\d{3}X(-[CEU]|\+)?$/.test(model),
  setup: ["CHDR OFF"],
  channel: (n) => ({
    enabled: toggle(`C${n}:TRA`),
    probe: numeric(`C${n}:ATTN`),
    coupling: choice(`C${n}:CPL`, { dc: "D1M", ac: "A1M", gnd: "GND" }),
    voltsPerDiv: numeric(`C${n}:VDIV`),
    offsetV: numeric(`C${n}:OFST`, -1),
  }),
  timebase: {
    secondsPerDiv: numeric("TDIV"),
    delayS: numeric("TRDL"),
    depth: depth("MSIZ", withSuffix),
  },
  trigger: (n) => ({
    channel: {
      read: async (scpi) => channelIn((await scpi.query("TRSE?")).split(",")[2] ?? ""),
      write: (channel) => [`TRSE EDGE,SR,C${channel},HT,OFF`],
    },
    slope: choice(`C${n}:TRSL`, { rising: "POS", falling: "NEG" }),
    levelV: numeric(`C${n}:TRLV`),
    sweep: choice("TRMD", { auto: "AUTO", normal: "NORM" }),
  }),
  depthNeedsRunning: true,
  actions: { run: ["TRMD AUTO"], stop: ["STOP"], single: ["TRMD SINGLE"], force: undefined },
  state: stateBy("SAST?", siglentStates),
  armingMs: 2000,
  errors: errorBits,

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

  screenshot: (scpi) => scpi.ask("SCDP").barePicture(),
};
