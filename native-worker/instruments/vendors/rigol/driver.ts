import type { ScpiClient } from "../../scpi/client.js";
import { MAX_PICTURE_BYTES, wrongReply } from "../../scpi/replies.js";
import {
  after,
  averaging,
  choice,
  dataBlock,
  depth,
  errorQueue,
  numeric,
  parsePreamble,
  polarity,
  source,
  stateBy,
  twoWay,
  widthLimits,
  toggle,
} from "../common.js";
import type { Dialect, Driver, Trace, TriggerChoice, TriggerTable } from "../driver.js";

const PAGE_BYTES = 250_000;
const RAW_MODE = 2;
const NOT_TRIGGERED = -2;

/** The DS2000 is not among these: it gives its memory by other commands. */
const patterns = {
  ds1000z: /^(DS|MSO)1\d{3}Z/,
  mso5000: /^MSO5\d{3}(-E)?$/,
  dho: /^(DHO([89]\d\d|[14]\d{3})|MHO9\d\d?)[A-Z]?$/,
};
type Family = keyof typeof patterns;

const familyOf = (model: string): Family | undefined =>
  (Object.keys(patterns) as Family[]).find((family) => patterns[family].test(model));

const memoryDepth = depth(":ACQ:MDEP");
const screenshotFormats = { ds1000z: " ON,OFF,PNG", mso5000: "", dho: " PNG" };

export const dialect: Dialect = {
  fits: ({ maker, model }) => maker.startsWith("RIGOL") && familyOf(model) !== undefined,
  driverFor({ model }) {
    const family = familyOf(model) ?? "ds1000z";
    const divisions = family === "ds1000z" ? 12 : 10;
    return {
      ...common,
      ...(model === "MHO98" && { channelCount: 4 }),
      ...(family === "ds1000z" ? byTriggerPosition : byEmptyScreen),
      divisions,
      trigger: (wanted) => trigger(wanted, family),
      trace: (scpi, channel) => trace(scpi, channel, family === "dho" ? 2 : 1, divisions),
      screenshot: (scpi) =>
        scpi.ask(`:DISP:DATA?${screenshotFormats[family]}`).block(MAX_PICTURE_BYTES),
    };
  },
};

const common = {
  setup: [],
  channel: (n) => ({
    enabled: toggle(`:CHAN${n}:DISP`),
    probe: numeric(`:CHAN${n}:PROB`),
    coupling: choice(`:CHAN${n}:COUP`, { dc: "DC", ac: "AC", gnd: "GND" }),
    bandwidthLimit: twoWay(`:CHAN${n}:BWL`, "20M", "OFF"),
    voltsPerDiv: numeric(`:CHAN${n}:SCAL`),
    offsetV: numeric(`:CHAN${n}:OFFS`, -1),
  }),
  timebase: {
    secondsPerDiv: numeric(":TIM:MAIN:SCAL"),
    delayS: numeric(":TIM:MAIN:OFFS"),
    depth: memoryDepth,
    averages: averaging(":ACQ:TYPE", "NORM", "AVER", numeric(":ACQ:AVER")),
  },
  triggerType: choice(":TRIG:MODE", { edge: "EDGE", pulse: "PULS", runt: "RUNT" }),
  sweep: choice(":TRIG:SWE", { auto: "AUTO", normal: "NORM" }),
  needsRunning: ["depth"],
  actions: { run: [":RUN"], stop: [":STOP"], single: [":SING"], force: [":TFOR"] },
  state: stateBy(":TRIG:STAT?", { stopped: /^STOP$/, armed: /^WAIT$/, running: /^(TD|RUN|AUTO)$/ }),
  armingMs: 2000,
  errors: errorQueue,
  unitQuery: (channel) => `:CHAN${channel}:UNIT?`,
  sampling: async (scpi) => ({
    rateHz: await scpi.number(":ACQ:SRAT?"),
    depth: await memoryDepth.read(scpi),
  }),
  measure: (scpi, channel, end) =>
    scpi.numberIfAny(`:MEAS:ITEM? V${end.toUpperCase()},CHAN${channel}`),
} satisfies Partial<Driver>;

type TriggerSign = Pick<Driver, "forgetTrigger" | "hasTriggered">;

const byTriggerPosition: TriggerSign = {
  hasTriggered: async (scpi) => (await scpi.number(":TRIG:POS?")) !== NOT_TRIGGERED,
};

/** The newer families do not say whether they have triggered, but a cleared screen stays empty until they do. */
const byEmptyScreen: TriggerSign = {
  forgetTrigger: (scpi) => scpi.send(":CLE"),
  async hasTriggered(scpi) {
    let channel = 1;
    while (!(await common.channel(channel).enabled.read(scpi))) channel++;
    scpi.send(`:WAV:SOUR CHAN${channel}`, ":WAV:MODE NORM", ":WAV:STAR 1", ":WAV:STOP 1000");
    return (await scpi.ask(":WAV:DATA?").block(PAGE_BYTES)).length > 0;
  },
};

function trigger({ type, slope }: TriggerChoice, family: Family): TriggerTable | undefined {
  if (type === "edge") {
    return {
      channel: source(":TRIG:EDGE:SOUR", "CHAN"),
      slope: polarity(":TRIG:EDGE:SLOP"),
      levelV: numeric(":TRIG:EDGE:LEV"),
    };
  }
  if (type === "runt") {
    return {
      channel: after(":TRIG:RUNT:WHEN NONE", source(":TRIG:RUNT:SOUR", "CHAN")),
      slope: polarity(":TRIG:RUNT:POL"),
      upperLevelV: numeric(":TRIG:RUNT:ALEV"),
      levelV: numeric(":TRIG:RUNT:BLEV"),
    };
  }
  if (family === "mso5000") return undefined;
  const [when, sign] = [":TRIG:PULS:WHEN", slope === "falling" ? "N" : "P"];
  const pulse = { channel: source(":TRIG:PULS:SOUR", "CHAN"), levelV: numeric(":TRIG:PULS:LEV") };
  return family === "dho"
    ? {
        ...pulse,
        slope: polarity(":TRIG:PULS:POL"),
        ...widthLimits(when, ["LESS", ":TRIG:PULS:UWID"], ["GRE", ":TRIG:PULS:LWID"]),
      }
    : {
        ...pulse,
        // One word holds both the polarity and the condition, so the width's command sets it.
        slope: { ...choice(when, { rising: "P", falling: "N" }), write: () => [] },
        ...widthLimits(when, [`${sign}LES`, ":TRIG:PULS:WIDT"], [`${sign}GR`, ":TRIG:PULS:WIDT"]),
      };
}

async function trace(
  scpi: ScpiClient,
  channel: number,
  width: number,
  divisions: number,
): Promise<Trace> {
  // After a paged read a DHO gives the page's size as `points`, until the mode has changed.
  scpi.send(
    `:WAV:SOUR CHAN${channel}`,
    ":WAV:MODE NORM",
    ":WAV:MODE RAW",
    `:WAV:FORM ${width === 2 ? "WORD" : "BYTE"}`,
  );
  const preamble = parsePreamble(await scpi.query(":WAV:PRE?"));
  if (preamble.format !== width - 1 || preamble.type !== RAW_MODE) {
    throw wrongReply("did not take the format for reading its memory");
  }
  const sampleCount = preamble.points && (await samplesHeld(scpi, preamble.points, divisions));
  return {
    sampleCount,
    sampleIntervalS: preamble.xIncrement,
    startTimeS: preamble.xOrigin,
    coding: {
      encoding: width === 2 ? "u16" : "u8",
      zeroCode: preamble.yOrigin + preamble.yReference,
      perCode: preamble.yIncrement,
      offset: 0,
    },
    async *codes() {
      for (let from = 0; from < sampleCount; from += PAGE_BYTES / width) {
        const to = Math.min(sampleCount, from + PAGE_BYTES / width);
        scpi.send(`:WAV:STAR ${from + 1}`, `:WAV:STOP ${to}`);
        yield* dataBlock(scpi, ":WAV:DATA?", (to - from) * width);
      }
    },
  };
}

/** Some firmware gives the screen's 100 points a division in the preamble, whatever the memory holds. */
async function samplesHeld(scpi: ScpiClient, points: number, divisions: number): Promise<number> {
  const fixedDepth = await memoryDepth.read(scpi);
  if (fixedDepth !== undefined || points !== 100 * divisions) return fixedDepth ?? points;
  const screenS = divisions * (await scpi.number(":TIM:MAIN:SCAL?"));
  return Math.round(screenS * (await scpi.number(":ACQ:SRAT?")));
}
