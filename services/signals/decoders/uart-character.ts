// One character of a UART, of which LIN's frames are also made.
import type { BusOptions } from "../../../protocols/model/buses.js";
import { parityOf, type Flaw } from "./decoder.js";
import type { Line } from "./line.js";

export type Format = Pick<BusOptions<"uart">, "dataBits" | "stopBits" | "bitOrder"> & {
  parity: NonNullable<BusOptions<"uart">["parity"]>;
};

export interface Character {
  startS: number;
  endS: number;
  value: number;
  flaw: Flaw;
}

export const bitsBeforeStop = ({ dataBits, parity }: Format): number =>
  1 + dataBits + (parity === "none" ? 0 : 1);

/** Undefined at the end of the wire, and for a character that the end cuts. */
export function nextCharacter(line: Line, baud: number, format: Format): Character | undefined {
  while (line.seek(0)) {
    const startS = line.sinceS;
    if (line.levelAt(startS + 0.5 / baud) === 0) return readCharacter(line, startS, baud, format);
  }
  return undefined;
}

/** Reads each bit at its middle, timed from the falling edge at `startS`. */
export function readCharacter(
  line: Line,
  startS: number,
  baud: number,
  format: Format,
): Character | undefined {
  const { dataBits, parity, stopBits, bitOrder } = format;
  const stopS = startS + bitsBeforeStop(format) / baud;
  if (stopS + 0.5 / baud > line.wire.endS) return undefined;
  let value = 0;
  for (let bit = 0; bit < dataBits; bit++) {
    const level = line.levelAt(startS + (bit + 1.5) / baud);
    value |= level << (bitOrder === "lsb-first" ? bit : dataBits - 1 - bit);
  }
  const parityFails =
    parity !== "none" && line.levelAt(stopS - 0.5 / baud) !== parityBit(value, parity);
  const stops =
    line.levelAt(stopS + 0.5 / baud) === 1 && line.nextS > stopS + (stopBits - 0.5) / baud;
  const flaw = stops ? (parityFails ? "parity" : undefined) : "framing";
  return { startS, endS: stopS + stopBits / baud, value, flaw };
}

function parityBit(value: number, parity: Format["parity"]): number {
  if (parity === "mark" || parity === "space") return Number(parity === "mark");
  return parityOf(value) ^ Number(parity === "odd");
}

/** The next `most` characters. The line stays where it is. */
export function peekCharacters(
  line: Line,
  baud: number,
  format: Format,
  most: number,
): Character[] {
  const [ahead, characters]: [Line, Character[]] = [line.copy(), []];
  for (let next; characters.length < most && (next = nextCharacter(ahead, baud, format));)
    characters.push(next);
  return characters;
}
