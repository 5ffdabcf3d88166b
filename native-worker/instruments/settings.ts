import { z } from "zod";
import * as ids from "../../protocols/ids.js";
import { channelSettings } from "../../protocols/model/instruments.js";
import { givenSignal } from "./simulator/signals/given.js";
import { connectorFor, transports } from "./transports/index.js";
import { dialectNames } from "./vendors/index.js";

const dialectName = z.enum(dialectNames);

/**
 * What our simulator gives as its serial number, wherever it runs. It needs no pause between
 * commands; a model that does need one adds a suffix.
 */
export const SIMULATED_SERIAL = "SIMULATED";

const addressForms = transports.map(({ addressForm }) => addressForm).join("; or ");
const address = z.string().refine(connectorFor, `use ${addressForms}`);

const range = z
  .strictObject({ min: z.number().optional(), max: z.number().optional() })
  .refine(({ min = -Infinity, max = Infinity }) => min <= max, "min is above max")
  .optional();

const limits = z.strictObject({
  voltsPerDiv: range,
  offsetV: range,
  probe: range,
  coupling: z.array(channelSettings.shape.coupling).optional(),
  secondsPerDiv: range,
  delayS: range,
  depth: range,
  levelV: range,
});
export type Limits = z.infer<typeof limits>;

const instrument = z
  .strictObject({
    address: address.optional(),
    /** In place of an address: the worker runs a simulator of this dialect. */
    simulate: dialectName.optional(),
    /** What that simulator's probes touch, from channel 1 on. */
    signals: z.array(givenSignal).optional(),
    /** The dialect to use for a model whose *IDN? we do not know. */
    dialect: dialectName.optional(),
    readOnly: z.boolean().default(false),
    allowRawScpi: z.boolean().optional(),
    /** Whether each capture is held against the scope's own rate, timebase and measurements. */
    crossCheck: z.boolean().default(true),
    limits: limits.default({}),
    /** How long the instrument may stay silent when it owes a reply. */
    replyTimeoutMs: z.int().min(50).max(30_000).default(5000),
  })
  .refine(
    ({ address, simulate }) => (address === undefined) !== (simulate === undefined),
    "give either address or simulate",
  )
  .refine(
    ({ readOnly, allowRawScpi }) => !(readOnly && allowRawScpi),
    "raw SCPI can change anything, so it cannot go with readOnly",
  )
  .refine(({ address, signals }) => !(address && signals), "signals go only with simulate")
  // Raw SCPI can harm nothing on a simulator, but it would get round readOnly and limits.
  .transform(({ allowRawScpi, ...config }) => ({
    ...config,
    allowRawScpi:
      allowRawScpi ??
      (config.simulate !== undefined &&
        !config.readOnly &&
        Object.keys(config.limits).length === 0),
  }));
export type InstrumentConfig = z.output<typeof instrument>;

/** The keys that this plugin adds to the configuration of a bench. */
export const instrumentsSettings = { instruments: z.record(ids.name, instrument).default({}) };

/** The name of the simulator that the `local` bench has beside any configured instruments. */
export const BUILT_IN = "simulated";

export const withSimulatedScope = <
  Config extends { instruments: Record<string, InstrumentConfig> },
>(
  config: Config,
): Config => ({
  ...config,
  instruments: { [BUILT_IN]: instrument.parse({ simulate: "rigol" }), ...config.instruments },
});
