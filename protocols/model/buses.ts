// Serial buses: how each is decoded, and the frames that come of it.
import { z } from "zod";

const line = z.union([z.string(), z.int()]).optional();
const rate = z.number().positive().optional();
const bit = z.literal([0, 1]).optional();
const bitOrder = z.enum(["msb-first", "lsb-first"]);
/** One for every analog line, or one for each by the name of its option. */
const thresholds = (...lines: string[]) =>
  z.union([z.number(), z.partialRecord(z.enum(lines), z.number())]).optional();
const oneWire = { rx: line, thresholdV: z.number().optional(), invert: z.boolean().optional() };

/** An option with no default is found from the signal. */
export const busOptions = {
  uart: z.strictObject({
    ...oneWire,
    baud: rate,
    dataBits: z.int().min(5).max(9).default(8),
    parity: z.enum(["none", "even", "odd", "mark", "space"]).optional(),
    stopBits: z.literal([1, 1.5, 2]).default(1),
    bitOrder: bitOrder.default("lsb-first"),
  }),
  i2c: z.strictObject({ scl: line, sda: line, thresholdV: thresholds("scl", "sda") }),
  spi: z.strictObject({
    clk: line,
    mosi: line,
    miso: line,
    cs: line,
    thresholdV: thresholds("clk", "mosi", "miso", "cs"),
    cpol: bit,
    cpha: bit,
    bitOrder: bitOrder.default("msb-first"),
    wordBits: z.int().min(1).max(32).default(8),
    csActiveHigh: z.boolean().default(false),
  }),
  can: z.strictObject({ ...oneWire, bitrate: rate, dataBitrate: rate }),
  lin: z.strictObject({ ...oneWire, baud: rate, version: z.literal([1, 2]).optional() }),
};

export type BusProtocol = keyof typeof busOptions;
export type BusOptions<P extends BusProtocol> = z.infer<(typeof busOptions)[P]>;

/**
 * The options are a plain record here, and are checked against `busOptions` when the protocol is
 * known. Five schemas in each tool that takes them would cost an agent several times as much.
 */
export const bus = z.object({
  protocol: z.enum(Object.keys(busOptions) as BusProtocol[]).describe("The bus."),
  options: z
    .record(z.string(), z.unknown())
    .optional()
    .describe(
      Object.entries(busOptions)
        .map(([protocol, { shape }]) => `${protocol}: ${Object.keys(shape).join(" ")}.`)
        .join(" "),
    ),
});
export type Bus = z.infer<typeof bus>;

export const frameError = z.enum(["framing", "parity", "checksum", "crc", "nack", "stuffing"]);
export type FrameError = z.infer<typeof frameError>;

export const frameFilter = z.strictObject({
  address: z.int().min(0).optional().describe("i2c."),
  id: z.int().min(0).optional().describe("can, lin."),
  error: z
    .union([z.boolean(), frameError], `Use true, false, ${frameError.options.join(", ")}`)
    .optional()
    .describe("Any, or one kind."),
});
export type FrameFilter = z.infer<typeof frameFilter>;

/** Null where the frame broke off before the field. */
const field = z.int().nullable();

/** Each protocol has some of these fields. */
export const busFrame = z
  .object({
    value: z.int(),
    mosi: z.int(),
    miso: z.int(),
    transfer: z.int(),
    address: field,
    read: z.boolean(),
    repeatedStart: z.boolean(),
    id: field,
    pid: z.int(),
    extended: z.boolean(),
    remote: z.boolean(),
    fd: z.boolean(),
    brs: z.literal(true),
    esi: z.literal(true),
    dlc: z.int(),
    data: z.array(z.int()),
    bytesLeftOut: z.int(),
    acks: z.array(z.boolean()),
    stop: z.boolean(),
    crc: field,
    ack: z.boolean(),
    checksum: field,
    classic: z.literal(true),
    error: frameError,
    incomplete: z.literal(true),
  })
  .partial()
  .extend({ timeS: z.number() });
export type BusFrame = z.infer<typeof busFrame>;

export const busSummary = z.object({
  frames: z.int(),
  firstS: z.number().optional(),
  lastS: z.number().optional(),
  errors: z.partialRecord(frameError, z.int()),
  firstErrorS: z.number().optional(),
  incomplete: z.int().optional(),
  clockHz: z.number().optional(),
  /** How many addresses or ids there are. */
  distinct: z.int().optional(),
  busiest: z
    .array(
      z.object({
        address: z.int().optional(),
        id: z.int().optional(),
        frames: z.int(),
        errors: z.int(),
      }),
    )
    .optional(),
  /** The first frames, as text. */
  begins: z.string(),
});
export type BusSummary = z.infer<typeof busSummary>;
