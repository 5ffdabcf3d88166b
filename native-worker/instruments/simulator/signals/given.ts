// How the bench's configuration and `simulate-scope` name the signals that a simulator is given.
import { z } from "zod";

const positive = z.number().positive();
const swing = (highV: number) => ({
  lowV: z.number().default(0),
  highV: z.number().default(highV),
});
const bytes = z.array(z.int().min(0).max(255)).max(8);
/** One acquisition in this many holds a faulty frame. */
const traffic = { ...swing(3.3), errorEvery: z.int().positive().optional() };
const kind = <Kind extends string, Shape extends z.ZodRawShape>(name: Kind, shape: Shape) =>
  z.strictObject({ kind: z.literal(name), ...shape });

const described = z.discriminatedUnion("kind", [
  kind("dc", { volts: z.number().default(0) }),
  kind("sine", { ...swing(1), frequencyHz: positive.default(1000) }),
  kind("square", { ...swing(3.3), frequencyHz: positive.default(1000) }),
  kind("glitch", {
    ...swing(3.3),
    frequencyHz: positive.default(1000),
    every: z.int().positive().default(200),
    /** By default a hundredth of the period. */
    widthS: positive.optional(),
    /** By default `highV`; less makes a runt. */
    peakV: z.number().optional(),
  }),
  kind("crank", {
    ...swing(5),
    rpm: positive.default(1200),
    teeth: z.int().min(4).max(720).default(60),
    missing: z.int().min(0).max(3).default(2),
  }),
  kind("uart", {
    ...traffic,
    baud: positive.default(115_200),
    text: z.coerce.string().min(1).max(1000).default("scopebus\n"),
  }),
  kind("i2c", {
    ...traffic,
    clockHz: positive.default(100_000),
    address: z.int().min(0).max(0x7f).default(0x50),
    data: bytes.default([0x12, 0x34]),
  }),
  kind("can", {
    ...traffic,
    bitrate: positive.default(500_000),
    id: z.int().min(0).max(0x7ff).default(0x123),
    data: bytes.default([0xde, 0xad, 0xbe, 0xef]),
  }),
  kind("file", { path: z.string().min(1) }),
]);

export const signalKinds: string[] = described.options.map(({ shape }) => shape.kind.value);

/** Reads "uart,baud=9600". Text that does not begin with a kind, and has a dot or a slash, is a path. */
function fromText(text: string): object {
  const [kind = "", ...options] = text.split(/,(?=\w+=)/);
  if (!signalKinds.includes(kind) && /[\\/.]/.test(kind)) return { kind: "file", path: text };
  const entries = options.map((option) => {
    const [name = "", value = ""] = option.split(/=(.*)/s);
    if (name === "data") return [name, value.split(",").map(Number)];
    return [name, name === "text" || name === "path" ? value : Number(value)];
  });
  return { ...(Object.fromEntries(entries) as object), kind };
}

export const givenSignal = z.preprocess(
  (given) => (typeof given === "string" ? fromText(given) : given),
  described,
);
export type GivenSignal = z.output<typeof givenSignal>;
export type Given<Kind> = Extract<GivenSignal, { kind: Kind }>;
