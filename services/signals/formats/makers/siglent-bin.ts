// Siglent .bin. We read the layout of the X-E models, which has no mark to know it by. The later
// layouts begin with their number.
import type { FileHandle } from "node:fs/promises";
import { shifted, tidy } from "../../numbers.js";
import type { Format } from "../format.js";
import { readStoredRecord, uncheckedVariant, type StoredRecord } from "../stored-record.js";
import { readHeader } from "./header.js";

const CHANNELS = [0, 1, 2, 3];
const [TIME_PER_DIVISION, DELAY, POINTS, RATE] = [0xd4, 0xe4, 0xf4, 0xf8];
const SAMPLES = 0x800;
const [CENTRE_CODE, CODES_PER_DIVISION, DIVISIONS] = [128, 25, 14];
/** The prefix of a quantity counts thousands, and this one stands for none. */
const NO_PREFIX = 8;
/** Where the later layouts have their time per division. */
const laterLayouts: Partial<Record<number, number>> = { 2: 0x198, 3: 0x198, 4: 0x19c };

export const siglentBin: Format = {
  name: "a Siglent .bin",
  detect,
  read: async (file, options) => readStoredRecord(file, await describe(file), options),
};

function detect(head: Buffer): boolean {
  if (head.length < SAMPLES) return false;
  const isQuantity = (at: number): boolean =>
    head.readDoubleLE(at) > 1e-15 && head.readUInt32LE(at + 8) <= 2 * NO_PREFIX;
  const later = laterLayouts[head.readUInt32LE()];
  if (later !== undefined) return isQuantity(later);
  const flags = CHANNELS.map((channel) => head.readUInt32LE(4 * channel));
  return Math.max(...flags) === 1 && [TIME_PER_DIVISION, RATE].every(isQuantity);
}

async function describe(file: FileHandle): Promise<StoredRecord> {
  const header = await readHeader(file, { length: RATE + 16 });
  if (header.u32(0) > 1) throw uncheckedVariant(`a Siglent .bin of layout ${header.u32(0)}`);
  const quantity = (at: number): number =>
    shifted(header.f64(at), 3 * (header.u32(at + 8) - NO_PREFIX));
  const sampleCount = header.u32(POINTS);
  const notes = [
    "The file does not hold the probe's attenuation, so these are volts at the scope's input.",
    quantity(DELAY) !== 0 && "Times count from the centre of the screen, and not from the trigger.",
    header.u32(0x90) === 1 && "The logic channels, which have a rate of their own, are left out.",
  ];
  return {
    sampleCount,
    sampleIntervalS: tidy(1 / quantity(RATE)),
    startTimeS: tidy((-DIVISIONS / 2) * quantity(TIME_PER_DIVISION)),
    traces: CHANNELS.filter((channel) => header.u32(4 * channel) === 1).map((channel, at) => ({
      names: [`CH${channel + 1}`],
      unit: "V",
      encoding: "u8",
      zeroCode: CENTRE_CODE,
      perCode: quantity(0x10 + 16 * channel) / CODES_PER_DIVISION,
      // Siglent's note on the format adds the offset. Its SCPI guide subtracts it, and captures of
      // known levels on its later scopes agree with the guide.
      offset: -quantity(0x50 + 16 * channel),
      positionOf: () => SAMPLES + at * sampleCount,
    })),
    notes: notes.filter((note) => note !== false),
  };
}
