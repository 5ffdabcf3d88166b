// What the addon leaves to JavaScript of turning values into VARIANTs and back.

/** VARIANT types, by the names that profiles and the probe use. */
export const variantTypes = {
  int16: 2,
  int32: 3,
  float: 4,
  double: 5,
  currency: 6,
  date: 7,
  string: 8,
  object: 9,
  error: 10,
  boolean: 11,
  variant: 12,
  unknown: 13,
  decimal: 14,
  int8: 16,
  uint8: 17,
  uint16: 18,
  uint32: 19,
  int64: 20,
  uint64: 21,
  int: 22,
  uint: 23,
} as const;

type Scalar = keyof typeof variantTypes;
export type TypeName = Scalar | `${Scalar}[]`;

const ARRAY = 0x2000;
const BY_REFERENCE = 0x4000;

export const isByReference = (vt: number): boolean => (vt & BY_REFERENCE) !== 0;

/** Undefined for a type that no VARIANT holds, such as void. */
export function typeNameOf(vt: number): TypeName | undefined {
  const name = (Object.keys(variantTypes) as Scalar[]).find(
    (n) => variantTypes[n] === (vt & 0xfff),
  );
  return name && (vt & ARRAY ? `${name}[]` : name);
}

/** A value with the VARIANT type that it has, or is to be given. */
export class Typed {
  constructor(
    readonly vt: number,
    readonly value: unknown,
  ) {}
}

export function typed(type: TypeName, value: unknown): Typed {
  const scalar = variantTypes[type.replace("[]", "") as Scalar];
  return new Typed(type.endsWith("[]") ? scalar | ARRAY : scalar, value);
}

/** An argument that the server may write to. What it wrote is in the call's `outputs`. */
export const byReference = (type: TypeName, initial?: unknown): Typed =>
  new Typed(typed(type, initial).vt | BY_REFERENCE, initial);

const DAY_MS = 86_400_000;
const OLE_EPOCH_MS = Date.UTC(1899, 11, 30);

/** An OLE date counts days of local time. Before its epoch, the time of day still counts forward. */
export function toOleDate(date: Date): number {
  // Not by getTimezoneOffset, which drops the seconds that old time zones have.
  const day = Date.UTC(date.getFullYear(), date.getMonth(), date.getDate());
  const seconds = (date.getHours() * 60 + date.getMinutes()) * 60 + date.getSeconds();
  const days = (day + seconds * 1000 + date.getMilliseconds() - OLE_EPOCH_MS) / DAY_MS;
  return days >= 0 ? days : 2 * Math.floor(days) - days;
}

export function fromOleDate(days: number): Date {
  const ms = Math.round(Math.abs(days % 1) * DAY_MS);
  return new Date(1899, 11, 30 + Math.trunc(days), 0, 0, 0, ms);
}
