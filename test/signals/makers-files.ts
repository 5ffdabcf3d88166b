// Small files in the makers' binary layouts, for the variants of which there is no real sample.

type Field = [offset: number, type: string, value: number | string];

/** `type` is a DataView's, such as Int32, or "text". */
export function struct(length: number, fields: Field[], bigEndian = false) {
  const bytes = Buffer.alloc(length);
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  for (const [offset, type, value] of fields) {
    if (type === "text") bytes.write(String(value), offset, "latin1");
    else view[`set${type}`](offset, type.startsWith("Big") ? BigInt(value) : value, !bigEndian);
  }
  return bytes;
}

export function packed(type: string, values: number[], bigEndian = false) {
  const width = Number(/\d+/.exec(type)) / 8;
  const fields = values.map((value, at): Field => [at * width, type, value]);
  return struct(values.length * width, fields, bigEndian);
}

export const isf = (head: string, codes: Buffer) =>
  Buffer.concat([Buffer.from(`${head} #3${String(codes.length).padStart(3, "0")}`), codes]);

export const longKeys =
  ':WFMPRE:BYT_NR 2;ENCDG BINARY;BN_FMT RI;BYT_OR MSB;WFID "Ch2, DC; 1V/div";PT_FMT Y;XUNIT "s";' +
  'XINCR 1.0E-6;XZERO 0;PT_OFF 2;YUNIT "V";YMULT 0.5;YOFF 2;YZERO 10;:CURVE';

/** Each frame has one code of padding at either end. value = code / 2 + 1. */
export function tekWfm({ version = 3, frames = [[1, 2, 3]], bigEndian = false, trailer = "" }) {
  const [y, x, curve] = [
    [166, 478, 790],
    [168, 480, 792],
    [168, 488, 808],
  ][version - 1];
  const [start, bytes] = [curve + 30 + 54 * (frames.length - 1), 2 * frames[0].length];
  const fields: Field[] = [
    [0, "text", `${bigEndian ? "\xf0\xf0" : "\x0f\x0f"}:WFM#00${version}`],
    [15, "Uint8", 2], [16, "Int32", start], [72, "Uint32", frames.length - 1], [122, "Int32", 2],
    [y, "Float64", 0.5], [y + 8, "Float64", 1], [y + 20, "text", "Volts"],
    [y + 76, "Int32", trailer ? 1 : 0],
    [x, "Float64", 1e-6], [x + 8, "Float64", -1e-6], [x + 20, "text", "s"],
    [curve + 14, "Uint32", 2], [curve + 18, "Uint32", 2 + bytes], [curve + 22, "Uint32", 4 + bytes],
  ]; // prettier-ignore
  const codes = packed("Int16", frames.flatMap((frame) => [99, ...frame, 99]), bigEndian); // prettier-ignore
  return Buffer.concat([struct(start, fields, bigEndian), codes, Buffer.from(trailer)]);
}

/** A buffer is its kind and its values. */
export function keysightBin(
  waveforms: { label: string; buffers: [number, number[]][]; segment?: number; xUnit?: number }[],
) {
  const parts = waveforms.flatMap(({ label, buffers, segment = 0, xUnit = 2 }) => [
    struct(140, [
      [0, "Uint32", 140], [8, "Uint32", buffers.length], [12, "Uint32", buffers[0][1].length],
      [32, "Float64", 1e-6], [40, "Float64", -1e-6], [48, "Uint32", xUnit], [52, "Uint32", 4],
      [112, "text", label], [136, "Uint32", segment],
    ]), // prettier-ignore
    ...buffers.flatMap(([kind, values]) => {
      const data = packed(kind === 6 ? "Uint8" : "Float32", values);
      const sizes: Field[] = [[6, "Uint16", data.length / values.length], [8, "Uint32", data.length]]; // prettier-ignore
      return [struct(12, [[0, "Uint32", 12], [4, "Uint16", kind], ...sizes]), data]; // prettier-ignore
    }),
  ]);
  return Buffer.concat([struct(12, [[0, "text", "AG10"], [8, "Uint32", waveforms.length]]), ...parts]); // prettier-ignore
}

/** Channel 2 alone, at 1 V a division through a 10x probe, shifted up by a division. */
export function rigolWfm(codes: number[], more: Field[] = []) {
  const fields: Field[] = [
    [0, "text", "\xa5\xa5"], [28, "Uint32", codes.length], [100, "Float32", 1e6],
    [68, "Float32", 10], [73, "Uint8", 1], [76, "Int32", 100_000], [80, "Int16", 25],
    [112, "BigInt64", 5e6],
  ]; // prettier-ignore
  return Buffer.concat([struct(276, [...fields, ...more]), Buffer.from(codes)]);
}

/** Channel 3 alone, at 500 mV a division with an offset of 1 V. */
export function siglentBin(codes: number[], more: Field[] = []) {
  const quantity = (at: number, value: number, prefix: number): Field[] => [
    [at, "Float64", value],
    [at + 8, "Uint32", prefix],
  ];
  const fields: Field[] = [
    [8, "Uint32", 1], ...quantity(0x30, 500, 7), ...quantity(0x70, 1, 8), ...quantity(0xd4, 1, 6),
    [0xf4, "Uint32", codes.length], ...quantity(0xf8, 1, 10),
  ]; // prettier-ignore
  return Buffer.concat([struct(0x800, [...fields, ...more]), Buffer.from(codes)]);
}

/** Bytes, big-endian. value = code / 2 - 1, and segment n starts at -n µs. */
export function lecroyTrc(segments: number[][], more: Field[] = []) {
  const codes = segments.flat();
  const fields: Field[] = [
    [0, "text", "WAVEDESC"], [16, "text", "LECROY_2_3"], [36, "Int32", 346], [40, "Int32", 4],
    [48, "Int32", 16 * segments.length], [60, "Int32", codes.length], [116, "Int32", codes.length],
    [144, "Int32", segments.length], [156, "Float32", 0.5], [160, "Float32", 1],
    [176, "Float32", 1e-6], [180, "Float64", -1e-6], [196, "text", "V"], [244, "text", "S"],
  ]; // prettier-ignore
  const triggers = segments.flatMap((_, at) => [at, -(at + 1) * 1e-6]);
  return Buffer.concat([
    struct(346, [...fields, ...more], true),
    Buffer.from("note"),
    packed("Float64", triggers, true),
    packed("Int8", codes),
  ]);
}
