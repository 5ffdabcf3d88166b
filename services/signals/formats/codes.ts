// Turns a run of numbers in a file, most often a converter's codes, into a channel's values.
import type { FileHandle } from "node:fs/promises";
import { tidy } from "../numbers.js";
import { batches } from "./binary.js";

const arrays = {
  u8: Uint8Array,
  i8: Int8Array,
  u16: Uint16Array,
  i16: Int16Array,
  u32: Uint32Array,
  i32: Int32Array,
  f32: Float32Array,
  f64: Float64Array,
};

export type Encoding = keyof typeof arrays;
type Codes = InstanceType<(typeof arrays)[Encoding]>;

/** How the numbers lie in the file. */
export interface Packing {
  encoding: Encoding;
  bigEndian?: boolean | undefined;
}

/** value = (code - zeroCode) × perCode + offset */
export interface Scaling {
  zeroCode?: number | undefined;
  perCode?: number | undefined;
  offset?: number | undefined;
  /** A code that means "no sample". */
  holeCode?: number | undefined;
}

export const bytesPerCode = ({ encoding }: Packing): number => arrays[encoding].BYTES_PER_ELEMENT;

/** The first `count` codes of little-endian `bytes`, which must lie at a multiple of a code's size. */
export const codesIn = (bytes: Uint8Array, count: number, { encoding }: Packing): Codes =>
  new arrays[encoding](bytes.buffer as ArrayBuffer, bytes.byteOffset, count);

/** Gives `count` codes, a bounded batch at a time. The file must hold them all. */
export async function* codeBatches(
  file: FileHandle,
  { position, count }: { position: number; count: number },
  packing: Packing,
): AsyncGenerator<{ first: number; codes: Codes }> {
  const recordBytes = bytesPerCode(packing);
  for await (const { first, bytes } of batches(file, { position, count, recordBytes })) {
    if (packing.bigEndian && recordBytes > 1) bytes[`swap${(8 * recordBytes) as 16 | 32 | 64}`]();
    yield { first, codes: codesIn(bytes, bytes.length / recordBytes, packing) };
  }
}

/** Gives the function that writes the values of some codes into `samples`. */
export function scaler(
  coding: Packing & Scaling,
): (codes: Codes, samples: Float64Array, first: number) => void {
  const { zeroCode = 0, perCode = 1, offset = 0, holeCode } = coding;
  const valueOf = (code: number): number => (code - zeroCode) * perCode + offset;
  if (bytesPerCode(coding) > 2) {
    const isPlain = zeroCode === 0 && perCode === 1 && offset === 0;
    return (codes, samples, first) => {
      samples.set(codes, first);
      if (isPlain) return;
      for (let at = first; at < first + codes.length; at++)
        samples[at] = valueOf(samples[at] as number);
    };
  }
  // Tidying a value is slow, so each code's value is worked out once, when it is first met.
  const values = new Float64Array(2 ** 16).fill(NaN);
  return (codes, samples, first) => {
    for (let at = 0; at < codes.length; at++) {
      const code = codes[at] as number;
      let value = values[code & 0xffff] as number;
      if (Number.isNaN(value) && code !== holeCode)
        value = values[code & 0xffff] = tidy(valueOf(code));
      samples[first + at] = value;
    }
  };
}
