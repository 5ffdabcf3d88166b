import { tidy } from "../../../../services/signals/numbers.js";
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
import type { Driver } from "../driver.js";

const SCREENSHOT = '"C:/Temp/scopebus.png"';

export const driver: Driver = {
  speaks: (maker, model) => maker === "TEKTRONIX" && /^(MSO[456]\d(B|LP)?|LPD6\d)$/.test(model),
  setup: ["HEAD 0", "VERB OFF"],
  channel: (n) => ({
    enabled: toggle(`DISP:WAVEV:CH${n}:STATE`),
    probe: numeric(`CH${n}:PROBEF:EXTA`),
    coupling: choice(`CH${n}:COUP`, { dc: "DC", ac: "AC" }),
    voltsPerDiv: numeric(`CH${n}:SCA`),
    // The trace also has a position, in divisions, which moves mid-screen as the offset does.
    offsetV: {
      ...after(`CH${n}:POS 0`, numeric(`CH${n}:OFFS`)),
      async read(scpi) {
        const shiftV = (await scpi.number(`CH${n}:POS?`)) * (await scpi.number(`CH${n}:SCA?`));
        return tidy((await scpi.number(`CH${n}:OFFS?`)) - shiftV);
      },
    },
  }),
  timebase: {
    secondsPerDiv: numeric("HOR:SCA"),
    delayS: after("HOR:DEL:MOD ON", numeric("HOR:DEL:TIM")),
    depth: after("HOR:MODE MAN", depth("HOR:MODE:RECO")),
  },
  trigger: (channel) => ({
    channel: after("TRIG:A:TYP EDGE", source("TRIG:A:EDGE:SOU", "CH")),
    slope: choice("TRIG:A:EDGE:SLO", { rising: "RIS", falling: "FALL" }),
    levelV: numeric(`TRIG:A:LEV:CH${channel}`),
    sweep: choice("TRIG:A:MOD", { auto: "AUTO", normal: "NORM" }),
  }),
  actions: {
    run: ["ACQ:STOPA RUNST", "ACQ:STATE ON"],
    stop: ["ACQ:STATE STOP"],
    single: ["ACQ:STOPA SEQ", "ACQ:STATE ON"],
    force: ["TRIG FORC"],
  },
  // Not *OPC?, which does not answer until a trigger comes.
  state: stateBy("TRIG:STATE?", { stopped: /^SAV/, armed: /^(ARM|REA)/, running: /^(AUTO|TRI)/ }),
  armingMs: 1000,
  errors: async (scpi) => ((await errorBits(scpi)).length > 0 ? [await scpi.query("ALLEV?")] : []),

  async trace(scpi, channel) {
    const sampleCount = await scpi.number("HOR:MODE:RECO?");
    scpi.send(
      `DAT:SOU CH${channel}`,
      "DAT:ENC SRI",
      "DAT:WID 2",
      "DAT:STAR 1",
      `DAT:STOP ${sampleCount}`,
    );
    // Fields are asked for one by one, as the whole preamble differs with the firmware.
    const field = (name: string): Promise<number> => scpi.number(`WFMO:${name}?`);
    const sampleIntervalS = await field("XINCR");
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
  },

  unitQuery: () => "WFMO:YUNIT?",

  async screenshot(scpi) {
    scpi.send(`SAVE:IMAG ${SCREENSHOT}`);
    await scpi.number("*OPC?");
    const picture = await scpi.ask(`FILES:READF ${SCREENSHOT}`).barePicture();
    scpi.send(`FILES:DELE ${SCREENSHOT}`);
    return picture;
  },
};
