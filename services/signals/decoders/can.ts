// CAN and CAN FD, as ISO 11898-1 has them. Dominant is 0 and recessive is 1.
import type { BusOptions } from "../../../protocols/model/buses.js";
import { likelyRates, noRateFound, polarities, rateNotes } from "./bit-rate.js";
import { hex, hexBytes, MISSING, orNull, parityOf, type Decoder, type Flaw } from "./decoder.js";
import { headOf, Line, type Wire } from "./line.js";

const [EXTENDED, REMOTE, FD, BRS, ESI, ACK] = [1, 2, 4, 8, 16, 32];
const FD_LENGTHS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64];
/** Ten recessive bits come before any frame, and no more than nine before an overload flag. */
const IDLE_BITS = 9.5;
/** Transceivers stretch dominant bits, so a bit is read a little after its middle. */
const SAMPLE_POINT = 0.55;

export const can: Decoder<"can", "rx"> = {
  lines: { rx: /can|rx/i },
  key: "id",
  decode({ rx }, options, emit) {
    const { bitrate, invert } = findTiming(headOf(rx), options);
    const receiver = new Receiver(rx, { bitrate, invert, dataBitrate: options.dataBitrate });
    for (let frame; (frame = receiver.next());) {
      const { startS, endS, flaw, id, flags, dlc, crc, data } = frame;
      emit(startS, endS, flaw, [id, flags, dlc, crc, ...data]);
    }
    const { dataBitrate } = receiver;
    return {
      found: { bitrate, invert, ...(dataBitrate && { dataBitrate }) },
      notes: rateNotes(rx, dataBitrate ?? bitrate),
    };
  },
  fieldsOf: ([id, flags = 0, dlc, crc, ...data]) => ({
    id: orNull(id),
    extended: (flags & EXTENDED) !== 0,
    remote: (flags & REMOTE) !== 0,
    fd: (flags & FD) !== 0,
    ...((flags & BRS) !== 0 && { brs: true }),
    ...((flags & ESI) !== 0 && { esi: true }),
    ...(dlc !== data.length && { dlc }),
    data,
    crc: orNull(crc),
    ack: (flags & ACK) !== 0,
  }),
  label: ({ id, remote, data }) => `${hex(id)}: ${remote ? "remote" : hexBytes(data)}`.trim(),
};

interface CanFrame {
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
}

interface Timing {
  bitrate: number;
  invert: boolean;
  dataBitrate?: number | undefined;
}

class Receiver {
  readonly #line: Line;
  readonly #bitS: number;
  /** If it was not given, the first rate at which a frame's CRC matched. */
  dataBitrate: number | undefined;

  constructor(wire: Wire, { bitrate, invert, dataBitrate }: Timing) {
    this.#bitS = 1 / bitrate;
    // The data phase may be some twenty times as fast, and its bits must not pass for glitches.
    this.#line = new Line(wire, { invert, glitchS: 0.02 / bitrate });
    this.dataBitrate = dataBitrate;
  }

  /** Undefined at the end of the wire. A frame that either end of the wire cuts is left out. */
  next(): CanFrame | undefined {
    const line = this.#line;
    if (line.level === 0) line.seek(1);
    for (let idleS = line.sinceS; line.seek(0);) {
      const startS = line.sinceS;
      if (line.nextS - startS < this.#bitS / 2 && startS - idleS > 6 * this.#bitS) continue;
      if (startS - idleS > IDLE_BITS * this.#bitS) return this.#read(line);
      // How long the bus was idle before the capture began is unknown.
      if (idleS === line.wire.startS) {
        const trial = line.copy();
        const frame = this.#read(trial);
        if (frame?.crcMatches || frame?.endsWell) return (line.moveTo(trial), frame);
      }
      idleS = line.nextS;
    }
    return undefined;
  }

  #read(line: Line): CanFrame | undefined {
    const start = line.copy();
    let reader = new FrameReader(line, this.#bitS);
    if (reader.readHeader()) {
      const phase = this.#findDataPhase(start, line);
      line.moveTo(start);
      reader = new FrameReader(line, this.#bitS);
      reader.readHeader();
      reader.readBody(phase);
    } else reader.readBody();
    return reader.isCut ? undefined : reader.frame;
  }

  /**
   * The rate switches part of the way through the BRS bit, at a point that only the bus's nodes
   * know. So the recessive bits between BRS and the next falling edge cannot be counted from time
   * alone. Each likely count is tried, at each likely rate, until the CRC matches.
   */
  #findDataPhase(start: Line, atBrs: Line): DataPhase {
    const brsS = (atBrs.nextS - atBrs.sinceS) / this.#bitS;
    const rates = this.dataBitrate ? [this.dataBitrate] : this.#likelyDataRates(atBrs.copy());
    const phases = rates.flatMap((rate) =>
      [0, 1, 2, 3, 4]
        .map((recessiveBits) => ({ rate, recessiveBits }))
        .filter(({ recessiveBits: bits }) => bits === 0 || brsS - bits / rate / this.#bitS > 0.4),
    );
    let fallback: DataPhase | undefined;
    for (const phase of phases) {
      const trial = new FrameReader(start.copy(), this.#bitS);
      trial.readHeader();
      trial.readBody(phase);
      if (trial.frame.endsWell) fallback ??= phase;
      if (!trial.frame.crcMatches) continue;
      this.dataBitrate = phase.rate;
      return phase;
    }
    return fallback ?? (phases[0] as DataPhase);
  }

  #likelyDataRates(line: Line): number[] {
    const pulses = [];
    while (line.nextS - line.sinceS < 6 * this.#bitS && pulses.length < 200)
      pulses.push(...line.pulses(1));
    // The last three may be the CRC's delimiter, the acknowledgement and the idle bus.
    const rates = likelyRates(pulses.slice(0, -3), line.wire.resolutionS);
    return [...rates.filter((rate) => rate * this.#bitS > 1.05), 1 / this.#bitS];
  }
}

interface DataPhase {
  rate: number;
  /** Between BRS and the falling edge that follows it. */
  recessiveBits: number;
}

/** Reads one frame, from the falling edge that the line has just passed. */
class FrameReader {
  readonly frame: CanFrame;
  readonly #line: Line;
  readonly #nominalS: number;
  #bitS: number;
  /** When the next bit begins. */
  #nextS: number;
  #last = 1;
  #run = 0;
  #stuffBits = 0;
  #crc15 = 0;
  #crc17 = 1 << 16;
  #crc21 = 1 << 20;

  constructor(line: Line, bitS: number) {
    this.#line = line;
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
    };
  }

  get isCut(): boolean {
    return this.frame.endS - this.#bitS / 2 > this.#line.wire.endS;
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
      // A line that stays recessive has no edge to go by, and gives a stuffing error at any time.
      const edgeS = Math.min(this.#line.nextS, this.#nextS + 5 * this.#bitS);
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
    const [frame, line, bitS] = [this.frame, this.#line, this.#nominalS];
    const isDelimited = this.#sample() === 1;
    const slotS = this.#nextS;
    // In FD an acknowledgement may be a bit late. An error flag may begin there too, but is longer.
    if (isDelimited && line.nextS < slotS + (fd ? 1.5 : 0.75) * bitS) {
      line.advance();
      const isLateFlag = line.sinceS > slotS + 0.9 * bitS && line.nextS - line.sinceS > 3 * bitS;
      if (!isLateFlag) frame.flags |= ACK;
      if (line.nextS - line.sinceS < (fd ? 2.75 : 1.75) * bitS) line.advance();
    }
    frame.endS = slotS + bitS;
    frame.endsWell = isDelimited && line.level === 1 && line.nextS > slotS + 7.5 * bitS;
    if (!frame.crcMatches) frame.flaw = "crc";
    else if (isDelimited && !(frame.flags & ACK)) frame.flaw = "nack";
    else if (!frame.endsWell) frame.flaw = "framing";
  }

  /** The next `width` bits, less their stuff bits. After an error nothing more is read. */
  #field(width: number, samplePoint = SAMPLE_POINT): number {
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
  #sample(samplePoint = SAMPLE_POINT): number {
    const line = this.#line;
    const bit = line.levelAt(this.#nextS + samplePoint * this.#bitS);
    if (bit === 0 && this.#last === 1) this.#nextS = line.sinceS;
    this.#nextS += this.#bitS;
    this.#run = bit === this.#last ? this.#run + 1 : 1;
    return (this.#last = bit);
  }
}

function crcStep(crc: number, bit: number, width: number, polynomial: number): number {
  const shifted = (crc << 1) & ((1 << width) - 1);
  return bit === crc >>> (width - 1) ? shifted : shifted ^ polynomial;
}

/** The timing that gives the most sound frames. */
function findTiming(wire: Wire, options: BusOptions<"can">): Timing {
  const { bitrate: given, dataBitrate } = options;
  let [best, most]: [Timing | undefined, number] = [undefined, 0];
  for (const invert of polarities(options.invert)) {
    for (const bitrate of given ? [given] : likelyNominalRates(wire, invert)) {
      const receiver = new Receiver(wire, { bitrate, invert, dataBitrate });
      let score = 0;
      for (let frame; (frame = receiver.next());)
        score += 4 * Number(frame.crcMatches) + Number(frame.endsWell);
      if (score > most) [best, most] = [{ bitrate, invert }, score];
    }
  }
  if (best) return best;
  if (given) return { bitrate: given, invert: options.invert ?? false };
  throw noRateFound("CAN", "bitrate");
}

/** All pulses measure the rate best, but in FD only the first few of a frame are sure to be at it. */
function likelyNominalRates(wire: Wire, invert: boolean): Set<number> {
  const pulses = new Line(wire, { invert }).pulses();
  const dominantS = Math.max(...pulses.map(({ level, widthS }) => (level === 0 ? widthS : 0)));
  const first = pulses.flatMap((_, at) =>
    (pulses[at - 1]?.widthS ?? Infinity) > 2 * dominantS ? pulses.slice(at, at + 4) : [],
  );
  return new Set([pulses, first].flatMap((some) => likelyRates(some, wire.resolutionS)));
}
