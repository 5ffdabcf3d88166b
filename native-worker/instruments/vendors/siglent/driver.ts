// The SDS2000X Plus, the HD models and their like.
import { tidy } from "../../../../services/signals/numbers.js";
import type { ScpiClient } from "../../scpi/client.js";
import { wrongReply } from "../../scpi/replies.js";
import {
  after,
  choice,
  dataBlock,
  depth,
  errorBits,
  numeric,
  source,
  stateBy,
  toggle,
} from "../common.js";
import type { Driver, Trace } from "../driver.js";

const DESCRIPTOR_BYTES = 346;
const DIVISIONS = 10;

/** Siglent takes a depth only as "14K" or "10M". */
export const withSuffix = (samples: number): string =>
  samples >= 1e6 ? `${samples / 1e6}M` : `${samples / 1e3}K`;

export const siglentStates = {
  stopped: /^F?STOP$/,
  armed: /^(ARM|READY)/,
  running: /^(AUTO|TRIG|ROLL)/,
};

export const driver: Driver = {
  // The SDS1000X+ has the older commands, and siglent-legacy takes every four-digit "X+" like it.
  speaks: (maker, model) =>
    maker.startsWith("SIGLENT") &&
    /^SDS(?![12]\d{3}X\+$)(\d+X ?(PLUS|\+|HD)|[567]\d{3})/.test(model),
  setup: ["CHDR OFF"],
  channel: (n) => ({
    enabled: toggle(`:CHAN${n}:SWIT`),
    probe: { ...numeric(`:CHAN${n}:PROB`), write: (ratio) => [`:CHAN${n}:PROB VALUE,${ratio}`] },
    coupling: choice(`:CHAN${n}:COUP`, { dc: "DC", ac: "AC", gnd: "GND" }),
    voltsPerDiv: numeric(`:CHAN${n}:SCAL`),
    offsetV: numeric(`:CHAN${n}:OFFS`, -1),
  }),
  timebase: {
    secondsPerDiv: numeric(":TIM:SCAL"),
    delayS: numeric(":TIM:DEL"),
    depth: depth(":ACQ:MDEP", withSuffix),
  },
  trigger: () => ({
    channel: after(":TRIG:TYPE EDGE", source(":TRIG:EDGE:SOUR", "C")),
    slope: choice(":TRIG:EDGE:SLOP", { rising: "RIS", falling: "FALL" }),
    levelV: numeric(":TRIG:EDGE:LEV"),
    sweep: choice(":TRIG:MODE", { auto: "AUTO", normal: "NORM" }),
  }),
  depthNeedsRunning: true,
  actions: {
    run: [":TRIG:MODE AUTO"],
    stop: [":TRIG:STOP"],
    single: [":TRIG:MODE SINGLE"],
    force: [":TRIG:MODE FTRIG"],
  },
  state: stateBy(":TRIG:STAT?", siglentStates),
  armingMs: 2000,
  errors: errorBits,

  async trace(scpi, channel, model) {
    // Words are asked for only where they add bits: some SDS2000X Plus firmware miscounts a block of words.
    const width = /HD$/.test(model) ? 2 : 1;
    scpi.send(
      `:WAV:SOUR C${channel}`,
      ":WAV:STAR 0",
      ":WAV:POIN 0",
      ":WAV:INT 1",
      `:WAV:WIDT ${width === 2 ? "WORD" : "BYTE"}`,
    );
    const descriptor = await scpi.ask(":WAV:PRE?").block(4096);
    const described = describe(descriptor, width, await scpi.number(":TIM:SCAL?"));
    return { ...described, codes: () => pages(scpi, described.sampleCount, width) };
  },

  unitQuery: (channel) => `:CHAN${channel}:UNIT?`,

  screenshot: (scpi) => scpi.ask(":PRIN? PNG").barePicture(),
};

function describe(descriptor: Buffer, width: number, secondsPerDiv: number): Omit<Trace, "codes"> {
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
    startTimeS: descriptor.readDoubleLE(180) - (DIVISIONS / 2) * secondsPerDiv,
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
  width: number,
): AsyncGenerator<Buffer> {
  for (let bytes = 0; bytes < sampleCount * width;) {
    scpi.send(`:WAV:STAR ${bytes / width}`);
    for await (const part of dataBlock(scpi, ":WAV:DATA?", sampleCount * width - bytes, {
      lineEnds: 2,
      mayBeShorter: true,
    })) {
      bytes += part.length;
      yield part;
    }
    if (bytes % width !== 0) throw wrongReply("ended a block in the middle of a sample");
  }
}
