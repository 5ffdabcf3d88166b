import type { BusOptions } from "../../../protocols/model/buses.js";
import {
  likelyRates,
  lineAt,
  measuredRate,
  noRateFound,
  polarities,
  rateNotes,
  type Stretch,
} from "./bit-rate.js";
import { hex, parityOf, type Decoder, type Flaw } from "./decoder.js";
import { headOf, Line, type Wire } from "./line.js";

type Format = Pick<BusOptions<"uart">, "dataBits" | "parity" | "stopBits" | "bitOrder">;
interface Timing {
  baud: number;
  invert: boolean;
}

export interface Character {
  startS: number;
  endS: number;
  value: number;
  flaw: Flaw;
}

export const uart: Decoder<"uart", "rx"> = {
  lines: { rx: /rx|tx|uart/i },
  decode({ rx }, options, emit) {
    const timing = findTiming(headOf(rx), options);
    const line = lineAt(rx, timing.baud, timing.invert);
    skipCutCharacter(line, timing.baud, options);
    for (let next; (next = nextCharacter(line, timing.baud, options));)
      emit(next.startS, next.endS, next.flaw, [next.value]);
    return { found: timing, notes: rateNotes(rx, timing.baud) };
  },
  fieldsOf: ([value]) => ({ value }),
  label: ({ value = 0 }) =>
    value > 32 && value < 127 ? `${hex(value)} '${String.fromCharCode(value)}'` : hex(value),
};

const bitsBeforeStop = ({ dataBits, parity }: Format): number =>
  1 + dataBits + (parity === "none" ? 0 : 1);

/** Undefined at the end of the wire, and for a character that the end cuts. */
function nextCharacter(line: Line, baud: number, format: Format): Character | undefined {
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

/**
 * A capture may begin inside a character, whose data would then pass for a start bit. This moves
 * the line on to whichever early falling edge leads to the fewest errors.
 */
function skipCutCharacter(line: Line, baud: number, format: Format): void {
  const errorsFrom = (start: Line): number => {
    const trial = start.copy();
    return Array.from({ length: 16 }, () => nextCharacter(trial, baud, format)).filter(
      (character) => character?.flaw,
    ).length;
  };
  let fewest = errorsFrom(line);
  // A line that begins high may have been idle. It is doubted only if that removes all of several errors.
  if (line.level === 1) fewest = fewest > 1 ? 1 : 0;
  const latestS = line.wire.startS + (bitsBeforeStop(format) + format.stopBits) / baud;
  for (const later = line.copy(); fewest > 0 && later.seek(1) && later.nextS < latestS;) {
    const errors = errorsFrom(later);
    if (errors >= fewest) continue;
    fewest = errors;
    line.moveTo(later);
  }
}

/** A multiple of the true rate fits too, so the slowest that fits about as well as any wins. */
function findTiming(wire: Wire, options: BusOptions<"uart">): Timing {
  const { baud: given } = options;
  const rates = given ? [given] : likelyRates(new Line(wire).pulses(), wire.resolutionS);
  const fits = polarities(options.invert).flatMap((invert) =>
    rates.map((baud) => fit(wire, { baud, invert }, options)),
  );
  const least = Math.min(...fits.map(({ misfit }) => misfit));
  const best = least < 0.8 ? fits.find(({ misfit }) => misfit <= least + 0.15) : undefined;
  const baud = given ?? best?.baud;
  if (!baud) throw noRateFound("UART", "baud");
  return { baud, invert: options.invert ?? best?.invert ?? false };
}

/**
 * `misfit` is 0 if the wire is perfect UART at this timing, and 1 or more if it is nothing like it.
 * `baud` is the rate that the characters then show.
 */
function fit(wire: Wire, { baud, invert }: Timing, format: Format): Timing & { misfit: number } {
  // Glitches stay in, or a rate that is far too slow would take the bits for them.
  const [line, edges] = [new Line(wire, { invert }), new Line(wire, { invert })];
  const stretches: Stretch[] = [];
  let [characters, unframed, edgeCount, offGrid] = [0, 0, 0, 0];
  for (let next; (next = nextCharacter(line, baud, format)); characters++) {
    if (next.flaw === "framing") unframed++;
    for (; edges.nextS <= line.sinceS || edges.level === 0; edges.advance()) {
      if (edges.nextS === Infinity) break;
      const lengthS = edges.nextS - next.startS;
      if (lengthS === 0) continue;
      const bits = Math.round(lengthS * baud);
      const isInside = bits > 0 && edges.nextS < next.endS;
      // The square of a random distance from a whole number averages a twelfth.
      offGrid += isInside ? 12 * (lengthS * baud - bits) ** 2 : 1;
      edgeCount++;
      if (isInside && !next.flaw) stretches.push({ bits, lengthS });
    }
  }
  if (edgeCount === 0) return { baud, invert, misfit: Infinity };
  const restsLow = shareOfRestsLow(new Line(wire, { invert }), 13 / baud);
  const misfit = offGrid / edgeCount + (0.5 * unframed) / characters + 0.3 * restsLow;
  return { baud: measuredRate(stretches) ?? baud, invert, misfit };
}

/** Unbroken text also frames well when inverted, and then only the idle level tells. */
function shareOfRestsLow(line: Line, leastS: number): number {
  let [rests, low] = [0, 0];
  for (; ; line.advance()) {
    if (Math.min(line.nextS, line.wire.endS) - line.sinceS > leastS) {
      rests++;
      low += 1 - line.level;
    }
    if (line.nextS === Infinity) return low / Math.max(1, rests);
  }
}
