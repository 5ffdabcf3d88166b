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
  toggle,
} from "../common.js";
import type { Driver } from "../driver.js";

const [RUN_BIT, WAITING_BIT] = [8, 32];
const [BYTE_FORMAT, PEAK_DETECT] = [0, 1];

export const driver: Driver = {
  speaks: (maker, model) =>
    /^(KEYSIGHT|AGILENT)/.test(maker) && /^((DSO|MSO|EDU)-?X|(DSO|MSO)[567]\d{3}[ABL])/.test(model),
  setup: [],
  channel: (n) => ({
    enabled: toggle(`:CHAN${n}:DISP`),
    probe: numeric(`:CHAN${n}:PROB`),
    coupling: choice(`:CHAN${n}:COUP`, { dc: "DC", ac: "AC" }),
    voltsPerDiv: numeric(`:CHAN${n}:SCAL`),
    offsetV: numeric(`:CHAN${n}:OFFS`),
  }),
  timebase: {
    secondsPerDiv: numeric(":TIM:SCAL"),
    delayS: numeric(":TIM:POS"),
    depth: depth(":ACQ:POIN"),
  },
  trigger: () => ({
    channel: after(":TRIG:MODE EDGE", source(":TRIG:SOUR", "CHAN")),
    slope: choice(":TRIG:SLOP", { rising: "POS", falling: "NEG" }),
    levelV: numeric(":TRIG:LEV"),
    sweep: choice(":TRIG:SWE", { auto: "AUTO", normal: "NORM" }),
  }),
  // Never :DIG, which answers nothing more until a trigger comes.
  actions: { run: [":RUN"], stop: [":STOP"], single: [":SING"], force: [":TRIG:FORC"] },
  async state(scpi) {
    const condition = await scpi.number(":OPER:COND?");
    return !(condition & RUN_BIT) ? "stopped" : condition & WAITING_BIT ? "armed" : "running";
  },
  armingMs: 1000,
  errors: errorQueue,

  async trace(scpi, channel) {
    scpi.send(
      `:WAV:SOUR CHAN${channel}`,
      ":WAV:FORM BYTE",
      ":WAV:UNS ON",
      ":WAV:POIN:MODE RAW",
      ":WAV:POIN MAX",
    );
    // Some firmware answers the first time with just "+0".
    const reply = await scpi.query(":WAV:PRE?");
    const preamble = parsePreamble(reply.includes(",") ? reply : await scpi.query(":WAV:PRE?"));
    if (preamble.format !== BYTE_FORMAT) throw wrongReply("did not take the byte format");
    if (preamble.type === PEAK_DETECT)
      throw wrongReply("is in peak detect, which gives pairs and not samples");
    return {
      sampleCount: preamble.points,
      sampleIntervalS: preamble.xIncrement,
      startTimeS: preamble.xOrigin - preamble.xReference * preamble.xIncrement,
      coding: {
        encoding: "u8",
        zeroCode: preamble.yReference,
        perCode: preamble.yIncrement,
        offset: preamble.yOrigin,
        holeCode: 0,
      },
      codes: () => dataBlock(scpi, ":WAV:DATA?", preamble.points),
    };
  },

  unitQuery: (channel) => `:CHAN${channel}:UNIT?`,

  screenshot: (scpi) => scpi.ask(":DISP:DATA? PNG,COLOR").block(MAX_PICTURE_BYTES),
};
