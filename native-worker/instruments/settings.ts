import { z } from "zod";
import * as ids from "../../protocols/ids.js";
import { channelSettings } from "../../protocols/model/instruments.js";
import { connectorFor, transports } from "./transports/index.js";
import { dialectNames } from "./vendors/index.js";

const dialectName = z.enum(dialectNames);

/** What our simulator gives as its serial number, wherever it runs. */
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
    /** The dialect to use for a model whose *IDN? we do not know. */
    dialect: dialectName.optional(),
    readOnly: z.boolean().default(false),
    allowRawScpi: z.boolean().default(false),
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
  );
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
