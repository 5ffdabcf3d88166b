import { MAX_PICTURE_BYTES, wrongReply } from "../../scpi/replies.js";
import {
  after,
  choice,
  dataBlock,
  depth,
  errorQueue,
  numeric,
  parsePreamble,
  source,
  stateBy,
  toggle,
} from "../common.js";
import type { Driver } from "../driver.js";

const PAGE_BYTES = 250_000;
const RAW_MODE = 2;

const hasTwelveBits = (model: string): boolean => /^[DM]HO/.test(model);

export const driver: Driver = {
  speaks: (maker, model) => maker.startsWith("RIGOL") && /^(DS\d|MSO|[DM]HO)/.test(model),
  setup: [],
  channel: (n) => ({
    enabled: toggle(`:CHAN${n}:DISP`),
    probe: numeric(`:CHAN${n}:PROB`),
    coupling: choice(`:CHAN${n}:COUP`, { dc: "DC", ac: "AC", gnd: "GND" }),
    voltsPerDiv: numeric(`:CHAN${n}:SCAL`),
    offsetV: numeric(`:CHAN${n}:OFFS`, -1),
  }),
  timebase: {
    secondsPerDiv: numeric(":TIM:MAIN:SCAL"),
    delayS: numeric(":TIM:MAIN:OFFS"),
    depth: depth(":ACQ:MDEP"),
  },
  trigger: () => ({
    channel: after(":TRIG:MODE EDGE", source(":TRIG:EDGE:SOUR", "CHAN")),
    slope: choice(":TRIG:EDGE:SLOP", { rising: "POS", falling: "NEG" }),
    levelV: numeric(":TRIG:EDGE:LEV"),
    sweep: choice(":TRIG:SWE", { auto: "AUTO", normal: "NORM" }),
  }),
  depthNeedsRunning: true,
  actions: { run: [":RUN"], stop: [":STOP"], single: [":SING"], force: [":TFOR"] },
  state: stateBy(":TRIG:STAT?", { stopped: /^STOP$/, armed: /^WAIT$/, running: /^(TD|RUN|AUTO)$/ }),
  armingMs: 2000,
  errors: errorQueue,

  async trace(scpi, channel, model) {
    const width = hasTwelveBits(model) ? 2 : 1;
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
    return {
      sampleCount: preamble.points,
      sampleIntervalS: preamble.xIncrement,
      startTimeS: preamble.xOrigin,
      coding: {
        encoding: width === 2 ? "u16" : "u8",
        zeroCode: preamble.yOrigin + preamble.yReference,
        perCode: preamble.yIncrement,
        offset: 0,
      },
      async *codes() {
        for (let from = 0; from < preamble.points; from += PAGE_BYTES / width) {
          const to = Math.min(preamble.points, from + PAGE_BYTES / width);
          scpi.send(`:WAV:STAR ${from + 1}`, `:WAV:STOP ${to}`);
          yield* dataBlock(scpi, ":WAV:DATA?", (to - from) * width);
        }
      },
    };
  },

  unitQuery: (channel) => `:CHAN${channel}:UNIT?`,

  screenshot(scpi, model) {
    const format = hasTwelveBits(model)
      ? " PNG"
      : /^(DS|MSO)1\d+Z/.test(model)
        ? " ON,OFF,PNG"
        : "";
    return scpi.ask(`:DISP:DATA?${format}`).block(MAX_PICTURE_BYTES);
  },
};
