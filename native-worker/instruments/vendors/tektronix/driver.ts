import { tidy } from "../../../../services/signals/numbers.js";
import type { ScpiClient } from "../../scpi/client.js";
import { wrongReply } from "../../scpi/replies.js";
import {
  after,
  averaging,
  choice,
  dataBlock,
  depth,
  errorBits,
  inPairs,
  numeric,
  polarity,
  source,
  stateBy,
  toggle,
  widthLimits,
} from "../common.js";
import type { Dialect, Driver, Setting, Trace, TriggerChoice, TriggerTable } from "../driver.js";

const DIVISIONS = 10;
/** The root is the only folder that every scope has. */
const SCREENSHOT = '"C:/scopebus.png"';
const LONGEST_RECORD = 1_000_000_000;
const LIMITED_HZ = 20e6;

export const dialect: Dialect = {
  fits: ({ maker, model }) =>
    maker === "TEKTRONIX" && /^(MSO[2456]\d(B|LP)?|LPD6\d|MDO3[24])$/.test(model),
  driverFor({ model }) {
    const series = model.startsWith("MDO") ? mdo3 : mso(!model.startsWith("MSO2"));
    return {
      ...common,
      ...series.driver,
      channel: (n) => ({ ...series.input(n), ...vertical(n) }),
      timebase: { ...horizontal, depth: series.depth },
      trigger: (wanted) => trigger(wanted, series.widthHeader),
    };
  },
};

/** What the MSO 2, 4, 5 and 6 do in one way, and the MDO 3 in another. */
interface Series {
  input(channel: number): { enabled: Setting<boolean>; probe: Setting<number> };
  depth: Setting<number>;
  widthHeader: string;
  driver: Pick<Driver, "triggerType" | "measure" | "screenshot">;
}

const mso = (sensesProbes: boolean): Series => ({
  input(n) {
    // The external attenuation comes on top of the gain that the scope senses in the probe.
    const external = `CH${n}:PROBEF:EXTA`;
    const gain = async (scpi: ScpiClient): Promise<number> =>
      sensesProbes ? scpi.number(`CH${n}:PRO:GAIN?`) : 1;
    return {
      enabled: toggle(`DISP:WAVEV:CH${n}:STATE`),
      probe: {
        read: async (scpi) => tidy((await scpi.number(`${external}?`)) / (await gain(scpi))),
        write: async (ratio, scpi) => [`${external} ${tidy(ratio * (await gain(scpi)))}`],
      },
    };
  },
  depth: after("HOR:MODE MAN", depth("HOR:MODE:RECO")),
  widthHeader: "TRIG:A:PULSEW:LOWL",
  driver: {
    triggerType: choice("TRIG:A:TYP", { edge: "EDGE", pulse: "WID", runt: "RUN" }),
    measure: measureByBadge,
    async screenshot(scpi) {
      scpi.send(`SAVE:IMAG ${SCREENSHOT}`);
      await scpi.number("*OPC?");
      const picture = await scpi.ask(`FILES:READF ${SCREENSHOT}`).barePicture();
      scpi.send(`FILES:DELE ${SCREENSHOT}`);
      return picture;
    },
  },
});

const triggerKind = choice("TRIG:A:TYP", { edge: "EDG", pulse: "PULS" });
const pulseClass = choice<TriggerChoice["type"]>("TRIG:A:PUL:CLA", { pulse: "WID", runt: "RUN" });

const mdo3: Series = {
  input: (n) => ({
    enabled: toggle(`SEL:CH${n}`),
    probe: {
      read: async (scpi) => tidy(1 / (await scpi.number(`CH${n}:PRO:GAIN?`))),
      write: (ratio) => [`CH${n}:PRO:GAIN ${1 / ratio}`],
    },
  }),
  depth: depth("HOR:RECO"),
  widthHeader: "TRIG:A:PULSEW:WID",
  driver: {
    triggerType: {
      async read(scpi) {
        const kind = await triggerKind.read(scpi);
        return kind === "pulse" ? pulseClass.read(scpi) : kind;
      },
      write: (type, scpi) =>
        type === "edge"
          ? triggerKind.write(type, scpi)
          : after("TRIG:A:TYP PULS", pulseClass).write(type, scpi),
    },
    measure(scpi, channel, end) {
      scpi.send(`MEASU:IMM:SOU1 CH${channel}`, `MEASU:IMM:TYP ${end.toUpperCase()}IMUM`);
      return scpi.numberIfAny("MEASU:IMM:VAL?");
    },
    screenshot(scpi) {
      scpi.send("SAVE:IMAG:FILEF PNG");
      return scpi.ask("HARDC START").barePicture();
    },
  },
};

const vertical = (n: number): Omit<ReturnType<Driver["channel"]>, "enabled" | "probe"> => ({
  coupling: choice(`CH${n}:COUP`, { dc: "DC", ac: "AC" }),
  bandwidthLimit: {
    read: async (scpi) => (await scpi.numberIfAny(`CH${n}:BAN?`)) === LIMITED_HZ,
    write: (on) => [`CH${n}:BAN ${on ? LIMITED_HZ : "FUL"}`],
  },
  voltsPerDiv: numeric(`CH${n}:SCA`),
  // The trace also has a position, in divisions, which moves mid-screen as the offset does.
  offsetV: {
    ...after(`CH${n}:POS 0`, numeric(`CH${n}:OFFS`)),
    async read(scpi) {
      const shiftV = (await scpi.number(`CH${n}:POS?`)) * (await scpi.number(`CH${n}:SCA?`));
      return tidy((await scpi.number(`CH${n}:OFFS?`)) - shiftV);
    },
  },
});

const horizontal: Omit<Driver["timebase"], "depth"> = {
  secondsPerDiv: numeric("HOR:SCA"),
  // With delay mode off the scope ignores its delay, and puts the trigger at a percentage of the screen.
  delayS: {
    ...after("HOR:DEL:MOD ON", numeric("HOR:DEL:TIM")),
    async read(scpi) {
      if (await toggle("HOR:DEL:MOD").read(scpi)) return scpi.number("HOR:DEL:TIM?");
      const share = 0.5 - (await scpi.number("HOR:POS?")) / 100;
      return tidy(share * DIVISIONS * (await scpi.number("HOR:SCA?")));
    },
  },
  averages: averaging("ACQ:MOD", "SAM", "AVE", numeric("ACQ:NUMAV")),
};

const trigger = ({ type, channel }: TriggerChoice, widthHeader: string): TriggerTable =>
  ({
    edge: {
      channel: source("TRIG:A:EDGE:SOU", "CH"),
      slope: choice("TRIG:A:EDGE:SLO", { rising: "RIS", falling: "FALL" }),
      levelV: numeric(`TRIG:A:LEV:CH${channel}`),
    },
    pulse: {
      channel: source("TRIG:A:PULSEW:SOU", "CH"),
      slope: polarity("TRIG:A:PULSEW:POL"),
      levelV: numeric(`TRIG:A:LEV:CH${channel}`),
      ...widthLimits("TRIG:A:PULSEW:WHE", ["LESS", widthHeader], ["MORE", widthHeader]),
    },
    runt: {
      channel: after("TRIG:A:RUNT:WHE OCCURS", source("TRIG:A:RUNT:SOU", "CH")),
      slope: polarity("TRIG:A:RUNT:POL"),
      upperLevelV: numeric(`TRIG:A:UPP:CH${channel}`),
      levelV: numeric(`TRIG:A:LOW:CH${channel}`),
    },
  })[type];

const common = {
  divisions: DIVISIONS,
  setup: ["HEAD 0", "VERB OFF"],
  sweep: choice("TRIG:A:MOD", { auto: "AUTO", normal: "NORM" }),
  actions: {
    run: ["ACQ:STOPA RUNST", "ACQ:STATE ON"],
    stop: ["ACQ:STATE STOP"],
    single: ["ACQ:STOPA SEQ", "ACQ:STATE ON"],
    force: ["TRIG FORC"],
  },
  // Not *OPC?, which does not answer until a trigger comes.
  state: stateBy("TRIG:STATE?", { stopped: /^SAV/, armed: /^(ARM|REA)/, running: /^(AUTO|TRI)/ }),
  armingMs: 1000,
  hasTriggered: async (scpi) => (await scpi.number("ACQ:NUMAC?")) > 0,
  errors: async (scpi) => ((await errorBits(scpi)).length > 0 ? [await scpi.query("ALLEV?")] : []),
  trace,
  unitQuery: () => "WFMO:YUNIT?",
  sampling: async (scpi) => ({
    rateHz: await scpi.number("HOR:SAMPLER?"),
    depth: await scpi.number("HOR:RECO?"),
  }),
} satisfies Partial<Driver>;

async function trace(scpi: ScpiClient, channel: number): Promise<Trace> {
  // The record that is held may be longer than the length that is now set.
  scpi.send(
    `DAT:SOU CH${channel}`,
    "DAT:ENC SRI",
    "DAT:WID 2",
    "DAT:STAR 1",
    `DAT:STOP ${LONGEST_RECORD}`,
  );
  if ((await scpi.query("WFMO:PT_FMT?")).endsWith("ENV")) throw inPairs();
  // Fields are asked for one by one, as the whole preamble differs with the firmware.
  const field = (name: string): Promise<number> => scpi.number(`WFMO:${name}?`);
  const [sampleCount, sampleIntervalS] = [await field("NR_PT"), await field("XINCR")];
  return {
    sampleCount,
    sampleIntervalS,
    startTimeS: (await field("XZERO")) - (await field("PT_OFF")) * sampleIntervalS,
    coding: {
      encoding: "i16",
      zeroCode: await field("YOFF"),
      perCode: await field("YMULT"),
      offset: await field("YZERO"),
    },
    codes: () => dataBlock(scpi, "CURV?", 2 * sampleCount),
  };
}

/** An MSO measures only what has a badge on its screen, so one is added for the moment. */
async function measureByBadge(
  scpi: ScpiClient,
  channel: number,
  end: "min" | "max",
): Promise<number | undefined> {
  const badges = async (): Promise<string[]> =>
    (await scpi.query("MEASU:LIST?")).match(/MEAS\d+/g) ?? [];
  const theirs = await badges();
  scpi.send(`MEASU:ADDMEAS ${end.toUpperCase()}IMUM`);
  const ours = (await badges()).find((name) => !theirs.includes(name));
  if (!ours) throw wrongReply("did not add a measurement");
  scpi.send(`MEASU:${ours}:SOU1 CH${channel}`);
  await scpi.number("*OPC?");
  const value = await scpi.numberIfAny(`MEASU:${ours}:RESU:CURR:MEAN?`);
  scpi.send(`MEASU:DEL "${ours}"`);
  return value;
}
