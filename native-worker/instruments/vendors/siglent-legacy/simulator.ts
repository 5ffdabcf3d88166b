import {
  action,
  illegal,
  only,
  scientific,
  type Command,
  type SimulatorDialect,
} from "../../simulator/commands.js";
import type { ScopeModel } from "../../simulator/model.js";
import {
  barePicture,
  codeBlock,
  measured,
  screenBmp,
  stored,
  type Converter,
} from "../../simulator/output.js";
import { panel, whileRunning, type Knobs } from "../../simulator/panel.js";
import { averagingCommand, depthCommand, modeCommand, statusWords } from "../siglent/simulator.js";

const converter: Converter = { bytes: 1, middle: 0, codesPerDiv: 25, range: [-128, 127] };

const traits = { divisions: 14, depths: [14e3, 140e3, 1.4e6, 14e6], armingMs: 8 };

export const simulator: SimulatorDialect = {
  maker: "Siglent Technologies",
  models: {
    "SDS1204X-E": { ...traits, firmware: "8.2.6.1.37R9" },
    SDS2104X: { ...traits, firmware: "1.2.2.2", hasNoSocket: true, commandGapMs: 50 },
  },
  commands(scope) {
    const knobs = panel(scope, {
      enabled: { ON: true, OFF: false },
      coupling: { D1M: "dc", A1M: "ac", GND: "gnd" },
      slope: { POS: "rising", NEG: "falling" },
      bandwidthLimit: { ON: true, OFF: false },
      type: { EDGE: "edge", GLIT: "pulse", RUNT: "runt" },
      when: { PS: "narrower", PL: "wider" },
      acquisition: ["SAMPLING", "AVERAGE"],
      channel: "C",
      offsetSign: -1,
      // Units stay in this scope's answers, even with headers off.
      format: (value, unit) => `${scientific(value).toUpperCase()}${unit}`,
    });
    const upperOrOnlyLevel = (): Command =>
      scope.trigger.type === "runt" ? knobs.upperLevelV : knobs.levelV;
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
      BWL: {
        query: () =>
          scope.setup.channels
            .map(({ channel, bandwidthLimit }) => `C${channel},${bandwidthLimit ? "ON" : "OFF"}`)
            .join(),
        set: (argument) => knobs.bandwidthLimit.set?.(argument.slice(3), Number(argument[1])),
      },
      ACQW: whileRunning(scope, averagingCommand(scope, knobs.acquisition, knobs.averages)),
      TRSE: selection(scope, knobs),
      "C#:TRSL": knobs.slope,
      "C#:TRLV": {
        query: (n) => upperOrOnlyLevel().query?.(n, "") ?? "",
        set: (argument, n) => upperOrOnlyLevel().set?.(argument, n),
      },
      "C#:TRLV2": knobs.levelV,
      FRTR: action(() => scope.force()),
      INR: { query: () => String(Number(scope.takeAcquisitionEvent())) },
      "C#:PAVA": {
        query: (n, item) =>
          `${item},${measured(scope, n, item)?.toExponential(3).concat("V") ?? "****"}`,
      },
      // The guide has two registers of its own in place of the standard one.
      "*ESR": {},
      CMR: errorRegister(scope, (number) => number > -200, UNRECOGNISED_HEADER),
      EXR: errorRegister(scope, (number) => number <= -200, PARAMETER_ERROR),
      TRMD: modeCommand(scope, knobs.sweep),
      ARM: action(() => scope.single()),
      STOP: action(() => scope.stop()),
      SAST: { query: () => statusWords[scope.state] },
      SARA: {
        query: () => `${Number((scope.rateHz / 1e6).toPrecision(9))}MSa/s`,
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

const [UNRECOGNISED_HEADER, PARAMETER_ERROR] = [1, 25];

const errorRegister = (
  { errors }: ScopeModel,
  isOfKind: (number: number) => boolean,
  code: number,
): Command => ({
  query() {
    const all = errors.splice(0);
    errors.push(...all.filter(({ number }) => !isOfKind(number)));
    return String(errors.length < all.length ? code : 0);
  },
});

/** One command has the trigger's type, its source and its condition. */
const selection = ({ trigger }: ScopeModel, { type, source, when, widthS }: Knobs): Command => ({
  query() {
    const [kind, channel, condition, time] = [type, source, when, widthS].map(
      (knob) => knob.query?.(0, "") as string,
    );
    return `${kind},SR,${channel},HT,${trigger.type === "edge" ? "OFF" : `${condition},HV,${time}`}`;
  },
  set(argument) {
    const [kind = "", , channel = "", , condition = "", , time] = argument.split(",");
    type.set?.(kind, 0);
    source.set?.(channel, 0);
    if (time === undefined) return;
    when.set?.(condition, 0);
    widthS.set?.(time, 0);
  },
});
