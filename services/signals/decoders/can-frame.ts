// The bits of one CAN or CAN FD frame, as ISO 11898-1 has them.
import type { Stretch } from "./bit-rate.js";
import { MISSING, parityOf, type Flaw } from "./decoder.js";
import type { Line } from "./line.js";

export const [EXTENDED, REMOTE, FD, BRS, ESI, ACK] = [1, 2, 4, 8, 16, 32];
const FD_LENGTHS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64];

export interface CanFrame {
  startS: number;
  endS: number;
  flaw: Flaw;
  id: number;
  flags: number;
  dlc: number;
  data: number[];
  crc: number;
  crcMatches: boolean;
  /** The frame ends as one should, with nothing dominant after its acknowledgement. */
  endsWell: boolean;
  /** From the first falling edge to the last, at each of the two rates. */
  nominal: Stretch;
  fast: Stretch;
}

interface DataPhase {
  rate: number;
  /** Between BRS and the falling edge that follows it. */
  recessiveBits: number;
}

/** Reads one frame, from the falling edge that the line has just passed. */
export class FrameReader {
  readonly frame: CanFrame;
  readonly line: Line;
  readonly #nominalS: number;
  readonly #samplePoint: number;
  #bitS: number;
  /** When the next bit begins. */
  #nextS: number;
  #stretch: Stretch;
  /** The last falling edge at this rate, and the bits since then. */
  #fallS = NaN;
  #bitsSinceFall = 0;
  #last = 1;
  #run = 0;
  #stuffBits = 0;
  #crc15 = 0;
  #crc17 = 1 << 16;
  #crc21 = 1 << 20;

  /** `samplePoint` is how far into a bit it is read, from 0 to 1. */
  constructor(line: Line, bitS: number, samplePoint: number) {
    this.#samplePoint = samplePoint;
    this.line = line;
    this.#nominalS = this.#bitS = bitS;
    this.#nextS = line.sinceS;
    this.frame = {
      startS: line.sinceS,
      endS: line.sinceS,
      flaw: undefined,
      id: MISSING,
      flags: 0,
      dlc: 0,
      data: [],
      crc: MISSING,
      crcMatches: false,
      endsWell: false,
      nominal: (this.#stretch = { bits: 0, lengthS: 0 }),
      fast: { bits: 0, lengthS: 0 },
    };
  }

  get isCut(): boolean {
    return this.frame.endS - this.#bitS / 2 > this.line.wire.endS;
  }

  /** Reads as far as the bit rate may switch, and says whether it does. */
  readHeader(): boolean {
    const { frame } = this;
    let id = this.#field(12);
    let remote = this.#field(1);
    const extended = this.#field(1);
    if (extended) {
      id = (id << 18) | this.#field(18);
      remote = this.#field(1);
    }
    if (frame.flaw) return false;
    const fd = this.#field(1);
    if (fd || extended) this.#field(1);
    frame.id = id;
    frame.flags = (extended && EXTENDED) | (fd ? FD : remote && REMOTE);
    if (!fd || !this.#field(1, 0.4)) return false;
    frame.flags |= BRS;
    return true;
  }

  readBody(phase?: DataPhase): void {
    const { frame } = this;
    if (phase) {
      this.#bitS = 1 / phase.rate;
      this.#stretch = frame.fast;
      this.#fallS = NaN;
      // A line that stays recessive has no edge to go by, and gives a stuffing error at any time.
      const edgeS = Math.min(this.line.nextS, this.#nextS + 5 * this.#bitS);
      this.#nextS = edgeS - phase.recessiveBits * this.#bitS;
    }
    const fd = (frame.flags & FD) !== 0;
    if (fd && this.#field(1)) frame.flags |= ESI;
    frame.dlc = this.#field(4);
    const length = fd ? (FD_LENGTHS[frame.dlc] as number) : Math.min(8, frame.dlc);
    while (!(frame.flags & REMOTE) && frame.data.length < length && !frame.flaw) {
      const byte = this.#field(8);
      if (!frame.flaw) frame.data.push(byte);
    }
    const { crc, matches } = fd ? this.#readFdCrc(length > 16 ? 21 : 17) : this.#readCrc();
    frame.endS = this.#nextS;
    if (frame.flaw) return;
    frame.crc = crc;
    frame.crcMatches = matches;
    this.#readEnd(fd);
  }

  #readCrc(): { crc: number; matches: boolean } {
    const wanted = this.#crc15;
    const crc = this.#field(15);
    if (this.#run === 5) this.#stuffBit();
    return { crc, matches: crc === wanted };
  }

  /** FD's count of stuff bits and its CRC have a stuff bit before every fourth bit, whatever they hold. */
  #readFdCrc(width: 17 | 21): { crc: number; matches: boolean } {
    const count = this.#stuffBits % 8;
    const gray = count ^ (count >>> 1);
    let bits = 0;
    for (let at = 0; at < 4 + width && !this.frame.flaw; at++) {
      if (at % 4 === 0) this.#stuffBit();
      bits = (bits << 1) | this.#sample();
      if (at < 4) this.#addToFdCrcs(bits & 1);
    }
    const crc = bits & ((1 << width) - 1);
    const isCounted = bits >>> width === ((gray << 1) | parityOf(gray));
    return { crc, matches: isCounted && crc === (width === 17 ? this.#crc17 : this.#crc21) };
  }

  /** The CRC's delimiter, the acknowledgement and the end of frame. */
  #readEnd(fd: boolean): void {
    const [frame, line, bitS] = [this.frame, this.line, this.#nominalS];
    const isDelimited = this.#sample() === 1;
    const slotS = this.#nextS;
    // In FD an acknowledgement may be a bit late. An error flag may begin there too, but is longer.
    if (isDelimited && line.nextS < slotS + (fd ? 1.5 : 0.75) * bitS) {
      line.advance();
      const isLateFlag = line.sinceS > slotS + 0.9 * bitS && line.nextS - line.sinceS > 3 * bitS;
      if (!isLateFlag) frame.flags |= ACK;
      if (line.nextS - line.sinceS < (fd ? 2.75 : 1.75) * bitS + line.wire.resolutionS)
        line.advance();
    }
    frame.endS = slotS + bitS;
    frame.endsWell = isDelimited && line.level === 1 && line.nextS > slotS + 7.5 * bitS;
    if (!frame.crcMatches) frame.flaw = "crc";
    else if (isDelimited && !(frame.flags & ACK)) frame.flaw = "nack";
    else if (!frame.endsWell) frame.flaw = "framing";
  }

  /** The next `width` bits, less their stuff bits. After an error nothing more is read. */
  #field(width: number, samplePoint = this.#samplePoint): number {
    let value = 0;
    for (let at = 0; at < width; at++) {
      if (this.#run === 5 && !this.frame.flaw) {
        this.#addToFdCrcs(this.#stuffBit());
        this.#stuffBits++;
      }
      if (this.frame.flaw) return 0;
      const bit = this.#sample(samplePoint);
      this.#crc15 = crcStep(this.#crc15, bit, 15, 0x4599);
      this.#addToFdCrcs(bit);
      value = (value << 1) | bit;
    }
    return value;
  }

  #stuffBit(): number {
    const before = this.#last;
    if (this.#sample() === before) this.frame.flaw = "stuffing";
    return this.#last;
  }

  #addToFdCrcs(bit: number): void {
    this.#crc17 = crcStep(this.#crc17, bit, 17, 0x1685b);
    this.#crc21 = crcStep(this.#crc21, bit, 21, 0x102899);
  }

  /** The next bit on the wire. A falling edge at its start sets the clock again. */
  #sample(samplePoint = this.#samplePoint): number {
    const line = this.line;
    const bit = line.levelAt(this.#nextS + samplePoint * this.#bitS);
    if (bit === 0 && this.#last === 1) this.#synchronize(line.sinceS);
    this.#bitsSinceFall++;
    this.#nextS += this.#bitS;
    this.#run = bit === this.#last ? this.#run + 1 : 1;
    return (this.#last = bit);
  }

  #synchronize(fallS: number): void {
    if (fallS > this.#fallS) {
      this.#stretch.bits += this.#bitsSinceFall;
      this.#stretch.lengthS += fallS - this.#fallS;
    }
    this.#nextS = this.#fallS = fallS;
    this.#bitsSinceFall = 0;
  }
}

function crcStep(crc: number, bit: number, width: number, polynomial: number): number {
  const shifted = (crc << 1) & ((1 << width) - 1);
  return bit === crc >>> (width - 1) ? shifted : shifted ^ polynomial;
}
