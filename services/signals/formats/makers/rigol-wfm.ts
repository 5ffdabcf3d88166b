// Rigol .wfm. Each family of scopes has a layout of its own, and we read that of the DS1000D and E.
import type { FileHandle } from "node:fs/promises";
import { tidy } from "../../numbers.js";
import type { Format } from "../format.js";
import {
  damagedRecord,
  readStoredRecord,
  tidyInterval,
  uncheckedVariant,
  type StoredRecord,
} from "../stored-record.js";
import { readHeader } from "./header.js";

const DS1000E = "a5a50000";
/** By the file's first four bytes. */
const otherFamilies: Partial<Record<string, string>> = {
  "01ffffff": "DS1000Z",
  a5a53800: "DS2000, DS4000 or DS6000",
  a5a5a401: "DS1000B",
  a1a50000: "DS1000CA",
};
/** This one says too little to go by without the file's extension. */
const DHO = "02000000";

export const rigolWfm: Format = {
  name: "a Rigol .wfm",
  detect(head, extension) {
    const magic = head.toString("hex", 0, 4);
    return magic === DS1000E || magic in otherFamilies || (magic === DHO && extension === ".wfm");
  },
  read: async (file, options) => readStoredRecord(file, await describe(file), options),
};

const HEADER_BYTES = 276;
/** The DS1000C begins alike, but has a shorter header and treats the probe otherwise. */
const DS1000C_HEADER_BYTES = 272;
const CODES_PER_DIVISION = 25;
const CENTRE_CODE = 125;
const ALTERNATE_TRIGGER = 4;

async function describe(file: FileHandle): Promise<StoredRecord> {
  const start = await readHeader(file, { length: 4 });
  const magic = Buffer.from([0, 1, 2, 3].map(start.u8)).toString("hex");
  if (magic !== DS1000E) throw uncheckedVariant(`a Rigol ${otherFamilies[magic] ?? "DHO"} .wfm`);

  const header = await readHeader(file, { length: HEADER_BYTES });
  const depth = header.u32(28);
  const channels = [34, 58]
    .map((block, at) => ({ block, name: `CH${at + 1}` }))
    .filter(({ block }) => header.u8(block + 15) !== 0);
  const hasLogic = (header.u8(120) & 1) === 1;
  const alternates = header.u8(142) === ALTERNATE_TRIGGER && channels.length > 1;
  const headerBytes = (await file.stat()).size - depth * (channels.length + (hasLogic ? 2 : 0));
  if (headerBytes === DS1000C_HEADER_BYTES) throw uncheckedVariant("a Rigol DS1000C .wfm");
  if (alternates) throw uncheckedVariant("a Rigol DS1000E .wfm of an alternate trigger");
  if (channels.some(({ block }) => header.u8(block + 16) !== 0))
    throw uncheckedVariant("a Rigol DS1000E .wfm of an inverted channel");
  if (headerBytes > HEADER_BYTES) throw damagedRecord("it is longer than its Rigol header says.");

  const sampleIntervalS = 1 / tidyInterval(header.f32(100));
  // A record that was stopped while it rolled has junk after its last sample.
  const junk = header.u32(20) === 0 ? 0 : header.u32(20) + 2;
  return {
    sampleCount: depth - junk,
    sampleIntervalS: tidy(sampleIntervalS),
    startTimeS: tidy(header.i64(112) * 1e-12 - (depth * sampleIntervalS) / 2),
    traces: channels.map(({ block, name }, at) => ({
      names: [name],
      unit: "V",
      encoding: "u8",
      zeroCode: CENTRE_CODE - header.i16(block + 22),
      // The codes run downwards.
      perCode: (-1e-6 * header.i32(block + 18) * header.f32(block + 10)) / CODES_PER_DIVISION,
      positionOf: () => HEADER_BYTES + at * depth,
    })),
    notes: hasLogic ? ["The logic channels, which have a rate of their own, are left out."] : [],
  };
}
