// The SDS2000X Plus, the HD models and their like.
import { tidy } from "../../../../services/signals/numbers.js";
import { wordOf, type ScpiClient } from "../../scpi/client.js";
import { wrongReply } from "../../scpi/replies.js";
import {
  after,
  choice,
  dataBlock,
  depth,
  errorBits,
  numeric,
  polarity,
  source,
  stateBy,
  toggle,
  twoWay,
  widthLimits,
} from "../common.js";
import type { Dialect, Driver, Setting, Trace, TriggerTable } from "../driver.js";

const DESCRIPTOR_BYTES = 346;
/** A Siglent drops commands that come closer together than this. */
export const SLOW_GAP_MS = 50;
/** The newer models are quicker. */
const GAP_MS = 5;

/** Siglent takes a depth only as "14K" or "10M". */
export const withSuffix = (samples: number): string =>
  samples >= 1e6 ? `${samples / 1e6}M` : `${samples / 1e3}K`;

export const siglentStates = {
  stopped: /^F?STOP$/,
  armed: /^(ARM|READY)/,
  running: /^(AUTO|TRIG|ROLL)/,
};

/** One command gives both the kind of acquisition and the count, as "AVERAGE,16". */
export const inlineAveraging = (header: string, off: string, on: string): Setting<number> => ({
  async read(scpi) {
    const [word = "", count] = wordOf(await scpi.query(`${header}?`)).split(",");
    if (word.startsWith(off)) return 1;
    return (word.startsWith(on) && Number(count)) || undefined;
  },
  write: (count) => [`${header} ${count === 1 ? off : `${on},${count}`}`],
});

const PLUS = /^SDS2\d{3}X ?(PLUS|\+)$/;
const OTHERS = /^(SDS\d+X ?HD|SDS[567]\d{3}.*|SHS(8\d\d|1\d{3})X)$/;
/** Versions 1.2.0 to 1.2.2. The boot loader's version comes before, and a revision after. */
const MISCOUNTING_FIRMWARE = /(^|\.)1\.2\.[0-2][.R]\d+$/;

interface Transfer {
  width: number;
  divisions: number;
  /** A block's header counts samples, and not bytes. */
  countsSamples: boolean;
}

export const dialect: Dialect = {
  fits: ({ maker, model }) =>
    maker.startsWith("SIGLENT") && (PLUS.test(model) || OTHERS.test(model)),
  driverFor({ model, firmware }) {
    const isHd = model.endsWith("HD");
    const transfer: Transfer = {
      // Words are asked for only where they add bits: some SDS2000X Plus firmware miscounts them too.
      width: isHd ? 2 : 1,
      divisions: model.startsWith("SHS") ? 12 : 10,
      countsSamples: isHd && model.startsWith("SDS2") && MISCOUNTING_FIRMWARE.test(firmware),
    };
    const memoryDepth = depth(":ACQ:MDEP", withSuffix);
    return {
      ...common,
      divisions: transfer.divisions,
      commandGapMs: PLUS.test(model) ? SLOW_GAP_MS : GAP_MS,
      timebase: {
        secondsPerDiv: numeric(":TIM:SCAL"),
        delayS: numeric(":TIM:DEL"),
        // These ignore a depth for as long as they manage their memory by themselves.
        depth: isHd || model.startsWith("SDS6") ? after(":ACQ:MMAN FMD", memoryDepth) : memoryDepth,
        averages: inlineAveraging(":ACQ:TYPE", "NORM", "AVER"),
      },
      trace: (scpi, channel) => trace(scpi, channel, transfer),
    };
  },
};

const triggers = {
  edge: {
    channel: source(":TRIG:EDGE:SOUR", "C"),
    slope: choice(":TRIG:EDGE:SLOP", { rising: "RIS", falling: "FALL" }),
    levelV: numeric(":TRIG:EDGE:LEV"),
  },
  pulse: {
    channel: source(":TRIG:PULS:SOUR", "C"),
    slope: polarity(":TRIG:PULS:POL"),
    levelV: numeric(":TRIG:PULS:LEV"),
    ...widthLimits(":TRIG:PULS:LIM", ["LESS", ":TRIG:PULS:TUPP"], ["GRE", ":TRIG:PULS:TLOW"]),
  },
  runt: {
    // A runt must have a condition, so it is given one that every runt meets.
    channel: after(
      ":TRIG:RUNT:LIM GRE",
      after(":TRIG:RUNT:TLOW 2E-9", source(":TRIG:RUNT:SOUR", "C")),
    ),
    slope: polarity(":TRIG:RUNT:POL"),
    upperLevelV: numeric(":TRIG:RUNT:HLEV"),
    levelV: numeric(":TRIG:RUNT:LLEV"),
  },
} satisfies Record<string, TriggerTable>;

const common: Omit<Driver, "divisions" | "timebase" | "trace"> = {
  setup: ["CHDR OFF"],
  channel: (n) => ({
    enabled: toggle(`:CHAN${n}:SWIT`),
    probe: { ...numeric(`:CHAN${n}:PROB`), write: (ratio) => [`:CHAN${n}:PROB VALUE,${ratio}`] },
    coupling: choice(`:CHAN${n}:COUP`, { dc: "DC", ac: "AC", gnd: "GND" }),
    bandwidthLimit: twoWay(`:CHAN${n}:BWL`, "20M", "FULL"),
    voltsPerDiv: numeric(`:CHAN${n}:SCAL`),
    offsetV: numeric(`:CHAN${n}:OFFS`, -1),
  }),
  triggerType: choice(":TRIG:TYPE", { edge: "EDGE", pulse: "PULS", runt: "RUNT" }),
  trigger: ({ type }) => triggers[type],
  sweep: choice(":TRIG:MODE", { auto: "AUTO", normal: "NORM" }),
  needsRunning: ["depth"],
  actions: {
    run: [":TRIG:MODE AUTO"],
    stop: [":TRIG:STOP"],
    single: [":TRIG:MODE SINGLE"],
    force: [":TRIG:MODE FTRIG"],
  },
  state: stateBy(":TRIG:STAT?", siglentStates),
  armingMs: 2000,
  forgetTrigger: (scpi) => scpi.send(":ACQ:CSW"),
  hasTriggered: async (scpi) => (await scpi.number(":ACQ:NUMACQ?")) > 0,
  errors: errorBits,
  unitQuery: (channel) => `:CHAN${channel}:UNIT?`,
  sampling: async (scpi) => ({
    rateHz: await scpi.number(":ACQ:SRAT?"),
    depth: await scpi.number(":ACQ:POIN?"),
  }),
  measure(scpi, channel, end) {
    const item = end.toUpperCase();
    scpi.send(":MEAS ON", `:MEAS:SIMP:SOUR C${channel}`, `:MEAS:SIMP:ITEM ${item},ON`);
    return scpi.numberIfAny(`:MEAS:SIMP:VAL? ${item}`);
  },
  screenshot: (scpi) => scpi.ask(":PRIN? PNG").barePicture(),
};

async function trace(scpi: ScpiClient, channel: number, transfer: Transfer): Promise<Trace> {
  scpi.send(
    `:WAV:SOUR C${channel}`,
    ":WAV:STAR 0",
    ":WAV:POIN 0",
    ":WAV:INT 1",
    `:WAV:WIDT ${transfer.width === 2 ? "WORD" : "BYTE"}`,
  );
  const descriptor = await scpi.ask(":WAV:PRE?").block(4096);
  const screenS = transfer.divisions * (await scpi.number(":TIM:SCAL?"));
  const described = describe(descriptor, transfer.width, screenS);
  return { ...described, codes: () => pages(scpi, described.sampleCount, transfer) };
}

function describe(descriptor: Buffer, width: number, screenS: number): Omit<Trace, "codes"> {
  if (descriptor.length < DESCRIPTOR_BYTES) throw wrongReply("sent too short a preamble");
  const sampleCount = descriptor.readInt32LE(116);
  const isAsAsked =
    descriptor.readInt16LE(32) === width - 1 && (width === 1 || descriptor.readInt16LE(34) === 0);
  if (sampleCount > 0 && !isAsAsked)
    throw wrongReply("did not take the format for reading its memory");
  const float = (at: number): number => tidy(descriptor.readFloatLE(at), 7);
  const probe = float(328);
  // With more than 8 bits the scope counts in words, even when it sends only their high bytes.
  const codesPerDiv = width === 1 && float(164) > 256 ? float(164) / 256 : float(164);
  return {
    sampleCount,
    sampleIntervalS: float(176),
    startTimeS: descriptor.readDoubleLE(180) - screenS / 2,
    coding: {
      encoding: width === 2 ? "i16" : "i8",
      zeroCode: 0,
      perCode: (float(156) * probe) / codesPerDiv,
      offset: -float(160) * probe,
    },
  };
}

/** Some firmware sends less than its own page size, so each page starts after what has come. */
async function* pages(
  scpi: ScpiClient,
  sampleCount: number,
  { width, countsSamples }: Transfer,
): AsyncGenerator<Buffer> {
  for (let bytes = 0; bytes < sampleCount * width;) {
    scpi.send(`:WAV:STAR ${bytes / width}`);
    for await (const part of dataBlock(scpi, ":WAV:DATA?", sampleCount * width - bytes, {
      lineEnds: 2,
      mayBeShorter: true,
      bytesPerCount: countsSamples ? width : 1,
    })) {
      bytes += part.length;
      yield part;
    }
    if (bytes % width !== 0) throw wrongReply("ended a block in the middle of a sample");
  }
}
