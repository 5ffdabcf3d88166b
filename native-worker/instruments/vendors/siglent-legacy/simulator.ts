import {
  action,
  illegal,
  only,
  scientific,
  type SimulatorDialect,
} from "../../simulator/commands.js";
import {
  barePicture,
  codeBlock,
  screenBmp,
  stored,
  type Converter,
} from "../../simulator/output.js";
import { panel } from "../../simulator/panel.js";
import { depthCommand, modeCommand, statusWords } from "../siglent/simulator.js";

const converter: Converter = { bytes: 1, middle: 0, codesPerDiv: 25, range: [-128, 127] };

export const simulator: SimulatorDialect = {
  identity: (model, serial) => `Siglent Technologies,${model},${serial},8.2.6.1.37R9`,
  models: ["SDS1204X-E"],
  divisions: 14,
  depths: [14e3, 140e3, 1.4e6, 14e6],
  armingMs: 30,
  commands(scope) {
    const knobs = panel(scope, {
      enabled: { ON: true, OFF: false },
      coupling: { D1M: "dc", A1M: "ac", GND: "gnd" },
      slope: { POS: "rising", NEG: "falling" },
      channel: "C",
      offsetSign: -1,
      // Units stay in this scope's answers, even with headers off.
      format: (value, unit) => `${scientific(value).toUpperCase()}${unit}`,
    });
    return {
      CHDR: only("OFF"),
      "C#:TRAce": knobs.enabled,
      "C#:ATTN": knobs.probe,
      "C#:CPL": knobs.coupling,
      "C#:UNIT": { query: () => "V" },
      "C#:VDIV": knobs.voltsPerDiv,
      "C#:OFST": knobs.offsetV,
      TDIV: knobs.secondsPerDiv,
      TRDL: knobs.delayS,
      MSIZ: depthCommand(scope, knobs.depth),
      TRSE: {
        query: () => `EDGE,SR,C${scope.trigger.channel},HT,OFF`,
        set: (argument) => knobs.source.set?.(/^EDGE,SR,(\w+)/i.exec(argument)?.[1] ?? "", 0),
      },
      "C#:TRSL": knobs.slope,
      "C#:TRLV": knobs.levelV,
      TRMD: modeCommand(scope, knobs.sweep),
      ARM: action(() => scope.single()),
      STOP: action(() => scope.stop()),
      SAST: { query: () => statusWords[scope.state] },
      SARA: {
        query: () => `${Number((1e-6 / (scope.record?.sampleIntervalS ?? 1)).toPrecision(9))}MSa/s`,
      },
      SANU: {
        query: (_, source) =>
          `${scientific(stored(scope, Number(source.at(-1)))?.record.depth ?? 0)}pts`,
      },
      WFSU: only("SP,0,NP,0,FP,0"),
      "C#:WF": {
        query(channel, part) {
          if (part.toUpperCase() !== "DAT2") throw illegal();
          const source = stored(scope, channel);
          // This scope has no preamble, so the codes follow the knobs even when it is stopped.
          const rescaled = source && {
            ...source,
            channel: { ...scope.channel(channel), coupling: source.channel.coupling },
          };
          const framing = { prefix: `C${channel}:WF DAT2,`, digits: 9, end: "\n\n" };
          return codeBlock(rescaled, converter, framing);
        },
      },
      SCDP: { answers: true, set: () => barePicture(screenBmp(scope)) },
    };
  },
};
