import type { FileHandle } from "node:fs/promises";
import { readBytes } from "../binary.js";
import { damagedRecord } from "../stored-record.js";

/** The fields of a binary header, by their offsets. */
export interface Header extends Record<NumberField, (offset: number) => number> {
  /** Text that is padded with NULs or blanks. */
  text(offset: number, length: number): string;
}

type NumberField = "u8" | "u16" | "i16" | "u32" | "i32" | "i64" | "f32" | "f64";

export async function readHeader(
  file: FileHandle,
  { position = 0, length, bigEndian = false }: HeaderPlace,
): Promise<Header> {
  const bytes = await readBytes(file, position, length);
  if (bytes.length < length) throw damagedRecord("it is cut short within a header.");
  const view = new DataView(bytes.buffer, bytes.byteOffset, length);
  return {
    u8: (offset) => view.getUint8(offset),
    u16: (offset) => view.getUint16(offset, !bigEndian),
    i16: (offset) => view.getInt16(offset, !bigEndian),
    u32: (offset) => view.getUint32(offset, !bigEndian),
    i32: (offset) => view.getInt32(offset, !bigEndian),
    i64: (offset) => Number(view.getBigInt64(offset, !bigEndian)),
    f32: (offset) => view.getFloat32(offset, !bigEndian),
    f64: (offset) => view.getFloat64(offset, !bigEndian),
    text: (offset, size) =>
      bytes
        .toString("latin1", offset, offset + size)
        .replace(/\0.*/s, "")
        .trim(),
  };
}

interface HeaderPlace {
  position?: number;
  length: number;
  bigEndian?: boolean;
}
