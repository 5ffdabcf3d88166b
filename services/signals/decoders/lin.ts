// LIN 1.3 and 2.x: a break, the sync byte, a protected identifier, and perhaps a response.
import type { BusOptions } from "../../../protocols/model/buses.js";
import {
  lineAt,
  measuredRate,
  noRateFound,
  polarities,
  pulsesOf,
  rateNotes,
  type Stretch,
} from "./bit-rate.js";
import { hex, hexBytes, MISSING, orNull, parityOf, type Decoder, type Flaw } from "./decoder.js";
import { headOf, type Line, type Pulse, type Wire } from "./line.js";
import { readCharacter, type Character } from "./uart-character.js";

const BYTE = { dataBits: 8, parity: "none", stopBits: 1, bitOrder: "lsb-first" } as const;
const SYNC = 0x55;
/** A master sends 13 bits, and a slave must take 11 for a break. A zero with no stop bit is 10. */
const BREAK_BITS = 10.5;
/** The sync byte, the identifier, eight bytes of data and the checksum. */
const MOST_BYTES = 11;
/** A frame may take 40% longer than its 124 bits, and all of that may be one pause. */
const LONGEST_PAUSE_BITS = 50;
/** Diagnostic frames, from this identifier up, have the classic checksum in every version. */
const FIRST_DIAGNOSTIC_ID = 60;

export const lin: Decoder<"lin", "rx"> = {
  lines: { rx: /lin|rx/i },
  key: "id",
  decode({ rx }, options, emit) {
    const { baud, invert } = findTiming(headOf(rx), options);
    const line = lineAt(rx, baud, invert);
    const checksums = new Checksums(options.version);
    while (isBreak(line, baud) || line.seek(0)) {
      if (!isBreak(line, baud)) continue;
      const startS = line.sinceS;
      line.advance();
      const breakEndS = line.sinceS;
      const { bytes, isCut } = readBytes(line, baud);
      const { flaw, words } = frameOf(bytes, isCut, checksums);
      emit(startS, bytes.at(-1)?.endS ?? breakEndS, flaw, words);
    }
    return { found: { baud, invert, version: checksums.version }, notes: rateNotes(rx, baud) };
  },
  fieldsOf: ([id, pid, checksum, classic, ...data]) => ({
    id: orNull(id),
    ...(pid !== MISSING && { pid }),
    data,
    checksum: orNull(checksum),
    ...(classic === 1 && { classic: true }),
  }),
  label: ({ id, data }) => `${hex(id)}: ${hexBytes(data)}`.trim(),
};

const isBreak = ({ level, sinceS, nextS }: Line, baud: number): boolean =>
  level === 0 && nextS < Infinity && (nextS - sinceS) * baud > BREAK_BITS;

/** A frame does not state its length, so it ends at a long pause or at the next break. */
function readBytes(line: Line, baud: number): { bytes: Character[]; isCut: boolean } {
  const bytes: Character[] = [];
  for (let endS = line.sinceS; bytes.length < MOST_BYTES;) {
    if (!line.seek(0)) return { bytes, isCut: (line.wire.endS - endS) * baud < 4 };
    const startS = line.sinceS;
    if (isBreak(line, baud) || (startS - endS) * baud > LONGEST_PAUSE_BITS) break;
    if (line.levelAt(startS + 0.5 / baud) === 1) continue;
    const byte = readCharacter(line, startS, baud, BYTE);
    if (!byte) return { bytes, isCut: true };
    bytes.push(byte);
    endS = byte.endS;
  }
  return { bytes, isCut: false };
}

function frameOf(
  bytes: Character[],
  isCut: boolean,
  checksums: Checksums,
): { flaw: Flaw; words: number[] } {
  const [sync = SYNC, pid, ...response] = bytes.map(({ value }) => value);
  const framing = sync !== SYNC || bytes.some(({ flaw }) => flaw) ? "framing" : undefined;
  if (pid === undefined)
    return { flaw: framing ?? "incomplete", words: [MISSING, MISSING, MISSING, 0] };

  const id = pid & 0x3f;
  const early = framing ?? (pid === protect(id) ? undefined : "parity");
  const [data, checksum] = [response.slice(0, -1), response.at(-1)];
  const kind = data.length > 0 ? checksums.match(pid, data, checksum) : undefined;
  if (checksum === undefined || (isCut && !kind))
    return { flaw: early ?? "incomplete", words: [id, pid, MISSING, 0, ...response] };
  return {
    flaw: early ?? (kind ? undefined : "checksum"),
    words: [id, pid, checksum, Number(kind === "classic"), ...data],
  };
}

const protect = (id: number): number =>
  id | (parityOf(id & 0b010111) << 6) | ((parityOf(id & 0b111010) ^ 1) << 7);

/** Nodes of both versions may share a bus, so with no version given each identifier shows its own. */
class Checksums {
  readonly #given: 1 | 2 | undefined;
  readonly #seen = new Map<number, 1 | 2>();

  constructor(given: 1 | 2 | undefined) {
    this.#given = given;
  }

  get version(): 1 | 2 {
    const seen = new Set(this.#seen.values());
    return this.#given ?? (seen.has(1) && !seen.has(2) ? 1 : 2);
  }

  match(pid: number, data: number[], checksum?: number): "classic" | "enhanced" | undefined {
    const isDiagnostic = (pid & 0x3f) >= FIRST_DIAGNOSTIC_ID;
    const known = isDiagnostic ? 1 : (this.#given ?? this.#seen.get(pid));
    const version = (known ? [known] : ([2, 1] as const)).find(
      (each) => checksumOf(each === 2 ? pid : 0, data) === checksum,
    );
    if (version && !known) this.#seen.set(pid, version);
    return version && (version === 1 ? "classic" : "enhanced");
  }
}

/** The inverted sum, in which each carry is added back in. */
const checksumOf = (first: number, data: number[]): number =>
  255 - data.reduce((sum, byte) => (sum + byte > 255 ? sum + byte - 255 : sum + byte), first);

function findTiming(wire: Wire, given: BusOptions<"lin">): { baud: number; invert: boolean } {
  const [best] = polarities(given.invert)
    .map((invert) => ({ invert, syncs: syncBytes(pulsesOf(wire, invert)) }))
    .sort((a, b) => b.syncs.length - a.syncs.length);
  const baud = given.baud ?? measuredRate(best?.syncs ?? []);
  if (!baud) throw noRateFound("LIN", "baud");
  return { baud, invert: best?.invert ?? false };
}

/** Each sync byte that follows a break. Its five falling edges are two bits apart. */
function syncBytes(pulses: Pulse[]): Stretch[] {
  return pulses.flatMap(({ level, widthS }, at) => {
    if (level === 1) return [];
    const fallS = (nth: number): number => pulses[at + 2 + 2 * nth]?.startS ?? NaN;
    const bitS = (fallS(4) - fallS(0)) / 8;
    const isEven = [1, 2, 3].every(
      (nth) => Math.abs((fallS(nth) - fallS(0)) / bitS - 2 * nth) < 0.5,
    );
    return isEven && widthS > BREAK_BITS * bitS ? [{ bits: 8, lengthS: 8 * bitS }] : [];
  });
}
