// The InfiniiVision family. An Infiniium may have a similar name, but has other commands.
import { tidy } from "../../../../services/signals/numbers.js";
import type { ScpiClient } from "../../scpi/client.js";
import { MAX_PICTURE_BYTES, wrongReply } from "../../scpi/replies.js";
import {
  after,
  averaging,
  choice,
  dataBlock,
  depth,
  errorQueue,
  inPairs,
  numeric,
  parsePreamble,
  polarity,
  source,
  toggle,
  widthLimits,
} from "../common.js";
import type { Dialect, Driver, Setting, Trace, TriggerTable } from "../driver.js";

const [RUN_BIT, WAITING_BIT] = [8, 32];
const PEAK_DETECT = 1;
const MODELS = /^((DSO|MSO|EDU)-?X ?[1-46]\d{3}[A-Z]|(DSO|MSO)[567]\d{3}[ABL]|HD30[24]MSO)$/;

export const dialect: Dialect = {
  fits: ({ maker, model }) => /^(KEYSIGHT|AGILENT)/.test(maker) && MODELS.test(model),
  driverFor: ({ model }) => ({
    ...common,
    // Words are asked for only where they add bits.
    trace: async (scpi, channel) =>
      trace(scpi, channel, model.startsWith("HD") || !(await isPlainSampling(scpi)) ? 2 : 1),
  }),
};

const averages = averaging(":ACQ:TYPE", "NORM", "AVER", numeric(":ACQ:COUN"));
const isPlainSampling = async (scpi: ScpiClient): Promise<boolean> =>
  (await averages.read(scpi)) === 1;
const memoryDepth = depth(":ACQ:POIN");

/** The position is that of a reference point, which may be one division from either edge. */
const delayS: Setting<number> = {
  ...after(":TIM:REF CENT", numeric(":TIM:POS")),
  async read(scpi) {
    const reference = await choice(":TIM:REF", {
      left: "LEFT",
      middle: "CENT",
      right: "RIGH",
    }).read(scpi);
    if (reference === undefined) return undefined;
    const shiftS = { left: 4, middle: 0, right: -4 }[reference] * (await scpi.number(":TIM:SCAL?"));
    return tidy((await scpi.number(":TIM:POS?")) + shiftS);
  },
};

const runtLevel = (header: string, channel: number): Setting<number> => ({
  read: (scpi) => scpi.number(`${header}? CHAN${channel}`),
  write: (volts) => [`${header} ${volts},CHAN${channel}`],
});

const common: Omit<Driver, "trace"> = {
  divisions: 10,
  setup: [],
  channel: (n) => ({
    enabled: toggle(`:CHAN${n}:DISP`),
    probe: numeric(`:CHAN${n}:PROB`),
    coupling: choice(`:CHAN${n}:COUP`, { dc: "DC", ac: "AC" }),
    bandwidthLimit: toggle(`:CHAN${n}:BWL`),
    voltsPerDiv: numeric(`:CHAN${n}:SCAL`),
    offsetV: numeric(`:CHAN${n}:OFFS`),
  }),
  timebase: { secondsPerDiv: numeric(":TIM:SCAL"), delayS, depth: memoryDepth, averages },
  triggerType: choice(":TRIG:MODE", { edge: "EDGE", pulse: "GLIT", runt: "RUNT" }),
  trigger: ({ type, channel }): TriggerTable =>
    ({
      edge: {
        channel: source(":TRIG:SOUR", "CHAN"),
        slope: polarity(":TRIG:SLOP"),
        levelV: numeric(":TRIG:LEV"),
      },
      pulse: {
        channel: source(":TRIG:GLIT:SOUR", "CHAN"),
        slope: polarity(":TRIG:GLIT:POL"),
        levelV: numeric(":TRIG:GLIT:LEV"),
        ...widthLimits(":TRIG:GLIT:QUAL", ["LESS", ":TRIG:GLIT:LESS"], ["GRE", ":TRIG:GLIT:GRE"]),
      },
      runt: {
        channel: after(":TRIG:RUNT:QUAL NONE", source(":TRIG:RUNT:SOUR", "CHAN")),
        slope: polarity(":TRIG:RUNT:POL"),
        upperLevelV: runtLevel(":TRIG:LEV:HIGH", channel),
        levelV: runtLevel(":TRIG:LEV:LOW", channel),
      },
    })[type],
  sweep: choice(":TRIG:SWE", { auto: "AUTO", normal: "NORM" }),
  // Never :DIG, which answers nothing more until a trigger comes.
  actions: { run: [":RUN"], stop: [":STOP"], single: [":SING"], force: [":TRIG:FORC"] },
  async state(scpi) {
    const condition = await scpi.number(":OPER:COND?");
    return !(condition & RUN_BIT) ? "stopped" : condition & WAITING_BIT ? "armed" : "running";
  },
  armingMs: 1000,
  forgetTrigger: (scpi) => scpi.number(":TER?"),
  hasTriggered: async (scpi) => (await scpi.number(":TER?")) === 1,
  errors: errorQueue,
  unitQuery: (channel) => `:CHAN${channel}:UNIT?`,
  // An averaged or smoothed record has a length and spacing of its own.
  sampling: async (scpi) =>
    (await isPlainSampling(scpi))
      ? { rateHz: await scpi.number(":ACQ:SRAT?"), depth: await memoryDepth.read(scpi) }
      : {},
  measure: (scpi, channel, end) => scpi.numberIfAny(`:MEAS:V${end.toUpperCase()}? CHAN${channel}`),
  screenshot: (scpi) => scpi.ask(":DISP:DATA? PNG,COLOR").block(MAX_PICTURE_BYTES),
};

async function trace(scpi: ScpiClient, channel: number, width: number): Promise<Trace> {
  scpi.send(
    `:WAV:SOUR CHAN${channel}`,
    // MAX is the raw record where there is one, and an average has none.
    ...(width === 2
      ? [":WAV:FORM WORD", ":WAV:BYT LSBF", ":WAV:POIN:MODE MAX"]
      : [":WAV:FORM BYTE", ":WAV:POIN:MODE RAW"]),
    ":WAV:UNS ON",
    ":WAV:POIN MAX",
  );
  // Some firmware answers the first time with just "+0".
  const reply = await scpi.query(":WAV:PRE?");
  const preamble = parsePreamble(reply.includes(",") ? reply : await scpi.query(":WAV:PRE?"));
  if (preamble.format !== width - 1)
    throw wrongReply("did not take the format for reading its memory");
  if (preamble.type === PEAK_DETECT) throw inPairs();
  return {
    sampleCount: preamble.points,
    sampleIntervalS: preamble.xIncrement,
    startTimeS: preamble.xOrigin - preamble.xReference * preamble.xIncrement,
    coding: {
      encoding: width === 2 ? "u16" : "u8",
      zeroCode: preamble.yReference,
      perCode: preamble.yIncrement,
      offset: preamble.yOrigin,
      holeCode: 0,
    },
    codes: () => dataBlock(scpi, ":WAV:DATA?", width * preamble.points),
  };
}
