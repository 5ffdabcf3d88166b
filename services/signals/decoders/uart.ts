import type { BusOptions } from "../../../protocols/model/buses.js";
import {
  GLITCH_BITS,
  glitchWidthS,
  likelyRates,
  lineAt,
  measuredRate,
  noRateFound,
  polarities,
  pulsesOf,
  rateNotes,
  type Stretch,
} from "./bit-rate.js";
import { hex, parityOf, type Decoder } from "./decoder.js";
import { headOf, Line, type Wire } from "./line.js";
import {
  bitsBeforeStop,
  nextCharacter,
  peekCharacters,
  type Character,
  type Format,
} from "./uart-character.js";

interface Timing {
  baud: number;
  invert: boolean;
}

export const uart: Decoder<"uart", "rx"> = {
  lines: { rx: /rx|tx|uart/i },
  decode({ rx }, options, emit) {
    const { baud, invert, notes } = findTiming(headOf(rx), options);
    const line = lineAt(rx, baud, invert);
    const parity = options.parity ?? findParity(line, baud, { ...options, parity: "none" }, notes);
    const format = { ...options, parity };
    skipCutCharacter(line, baud, format);
    for (let next; (next = nextCharacter(line, baud, format));)
      emit(next.startS, next.endS, next.flaw, [next.value]);
    return { found: { baud, invert, parity }, notes: [...notes, ...rateNotes(rx, baud)] };
  },
  fieldsOf: ([value]) => ({ value }),
  label: ({ value = 0 }) =>
    value > 32 && value < 127 ? `${hex(value)} '${String.fromCharCode(value)}'` : hex(value),
};

const errorsIn = (characters: Character[]): number => characters.filter(({ flaw }) => flaw).length;

/**
 * A capture may begin inside a character, whose data would then pass for a start bit. This moves
 * the line on to whichever early falling edge leads to the fewest errors.
 */
function skipCutCharacter(line: Line, baud: number, format: Format): void {
  const errorsFrom = (start: Line): number => errorsIn(peekCharacters(start, baud, format, 16));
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

/** No parity, unless a parity bit explains why so many stop bits are low. */
function findParity(line: Line, baud: number, none: Format, notes: string[]): Format["parity"] {
  const plain = peekCharacters(line, baud, none, 200);
  const values = [...new Set(plain.map(({ value }) => value))];
  // So few values could agree in parity by chance.
  if (values.length < 8) return "none";
  const explains = (["even", "odd"] as const).find(
    (parity) =>
      3 * errorsIn(peekCharacters(line, baud, { ...none, parity }, 200)) < errorsIn(plain) - 2,
  );
  if (explains) return explains;
  const [parity, other] = new Set(values.map((value) => (parityOf(value) ? "odd" : "even")));
  if (!other) {
    const guess = `dataBits ${none.dataBits - 1} with parity ${parity}`;
    notes.push(`Every value has ${parity} parity, so the format may be ${guess}.`);
  }
  return "none";
}

/** A multiple of the true rate fits too, so the slowest that fits about as well as any wins. */
function findTiming(wire: Wire, options: BusOptions<"uart">): Timing & { notes: string[] } {
  const { baud: given } = options;
  const glitchS = given ? GLITCH_BITS / given : glitchWidthS(wire);
  const rates = given ? [given] : likelyRates(pulsesOf(wire, false), wire.resolutionS);
  const parities = options.parity ? [options.parity] : (["none", "even", "odd"] as const);
  const fits = polarities(options.invert).flatMap((invert) =>
    rates.flatMap((baud) =>
      parities.map((parity) => {
        const fitted = fit(new Line(wire, { invert, glitchS }), baud, { ...options, parity });
        // Among so many trials a rare setting may fit by chance, so it has to fit better.
        const rarity = (invert ? 0.15 : 0) + (parity === "none" ? 0 : 0.05);
        return { invert, baud: fitted.baud, misfit: fitted.misfit + rarity };
      }),
    ),
  );
  const least = Math.min(...fits.map(({ misfit }) => misfit));
  const [best, ...others] = fits.filter(({ misfit }) => least < 0.8 && misfit <= least + 0.15);
  const baud = given ?? best?.baud;
  if (!baud) throw noRateFound("UART", "baud");
  const rival = others.find((other) => other.baud > 1.2 * baud && other.misfit < least + 0.03);
  return {
    baud,
    invert: options.invert ?? best?.invert ?? false,
    notes: rival
      ? [`The signal also fits ${rival.baud} baud. Give options.baud if you know it.`]
      : [],
  };
}

/**
 * `misfit` is 0 if the wire is perfect UART at this timing, and 1 or more if it is nothing like it.
 * `baud` is the rate that the characters then show.
 */
function fit(start: Line, baud: number, format: Format): { baud: number; misfit: number } {
  const [line, edges] = [start.copy(), start.copy()];
  const stretches: Stretch[] = [];
  let [characters, flawed, edgeCount, offGrid] = [0, 0, 0, 0];
  for (let next; (next = nextCharacter(line, baud, format)); characters++) {
    if (next.flaw) flawed++;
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
  if (edgeCount === 0) return { baud, misfit: Infinity };
  const restsLow = shareOfRestsLow(start.copy(), 13 / baud);
  const misfit = offGrid / edgeCount + (0.5 * flawed) / characters + 0.5 * restsLow;
  return { baud: measuredRate(stretches) ?? baud, misfit };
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
