// CAN and CAN FD: where frames begin, and at what rates. Dominant is 0 and recessive is 1.
import type { BusOptions } from "../../../protocols/model/buses.js";
import {
  GLITCH_BITS,
  likelyRates,
  lineAt,
  measuredRate,
  noRateFound,
  polarities,
  pulsesOf,
  rateNotes,
} from "./bit-rate.js";
import { ACK, BRS, ESI, EXTENDED, FD, FrameReader, REMOTE, type CanFrame } from "./can-frame.js";
import { hex, hexBytes, orNull, type Decoder } from "./decoder.js";
import { headOf, type Line, type Wire } from "./line.js";

/** Ten recessive bits come before any frame, and no more than nine before an overload flag. */
const IDLE_BITS = 9.5;
/** Transceivers stretch dominant bits, so a bit is read a little after its middle. */
const SAMPLE_POINT = 0.55;
/** How much faster than the rest of a frame its data may be, until that rate is known. */
const MOST_SPEED_UP = 16;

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
    this.#line = lineAt(wire, bitrate, invert);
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
        // The tail of a frame can pass for a frame with a wrong CRC, but has at most five like bits.
        const isWhole = frame?.endsWell && startS - idleS > 5.5 * this.#bitS;
        if (frame?.crcMatches || isWhole) {
          line.moveTo(trial);
          return frame;
        }
      }
      idleS = line.nextS;
    }
    return undefined;
  }

  #read(line: Line): CanFrame | undefined {
    let reader = this.#readAt(line, SAMPLE_POINT);
    // With two or three samples in a bit, either of the middle ones may belong to the next bit.
    if (reader.frame.flaw && 3.5 * line.wire.resolutionS > this.#bitS) {
      const earlier = this.#readAt(line, 1 - SAMPLE_POINT);
      if (earlier.frame.crcMatches) reader = earlier;
    }
    line.moveTo(reader.line);
    return reader.isCut ? undefined : reader.frame;
  }

  #readAt(start: Line, samplePoint: number): FrameReader {
    const reader = new FrameReader(start.copy(), this.#bitS, samplePoint);
    if (reader.readHeader()) return this.#readSwitched(start, samplePoint);
    reader.readBody();
    return reader;
  }

  /**
   * The rate switches part of the way through the BRS bit, at a point that only the bus's nodes
   * know. So the recessive bits between BRS and the next falling edge cannot be counted from time
   * alone. Each likely count is tried, at each likely rate, until the CRC matches.
   */
  #readSwitched(start: Line, samplePoint: number): FrameReader {
    const afterHeader = (rate: number): FrameReader => {
      const reader = new FrameReader(start.copy(GLITCH_BITS / rate), this.#bitS, samplePoint);
      reader.readHeader();
      return reader;
    };
    const atBrs = afterHeader(this.dataBitrate ?? MOST_SPEED_UP / this.#bitS).line;
    const spareS = atBrs.nextS - atBrs.sinceS - 0.4 * this.#bitS;
    const rates = this.dataBitrate ? [this.dataBitrate] : this.#likelyDataRates(atBrs.copy());
    const trials: FrameReader[] = [];
    for (const rate of rates) {
      for (let bits = 0; bits === 0 || (bits < 5 && bits / rate < spareS); bits++) {
        const trial = afterHeader(rate);
        trial.readBody({ rate, recessiveBits: bits });
        trials.push(trial);
        if (!trial.frame.crcMatches) continue;
        this.dataBitrate ??= measuredRate([trial.frame.fast]) ?? rate;
        return trial;
      }
    }
    return trials.find(({ frame }) => frame.endsWell) ?? (trials[0] as FrameReader);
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

/** The timing that gives the most sound frames, with the rate that those frames then show. */
function findTiming(wire: Wire, options: BusOptions<"can">): Timing {
  const { bitrate: given, dataBitrate } = options;
  let [best, most]: [Timing | undefined, number] = [undefined, 0];
  for (const invert of polarities(options.invert)) {
    for (const rate of given ? [given] : likelyNominalRates(wire, invert)) {
      const receiver = new Receiver(wire, { bitrate: rate, invert, dataBitrate });
      const sound: CanFrame[] = [];
      for (let frame; (frame = receiver.next());)
        if (frame.crcMatches || frame.endsWell) sound.push(frame);
      const score = sound.length + 4 * sound.filter(({ crcMatches }) => crcMatches).length;
      if (score <= most) continue;
      most = score;
      best = {
        bitrate: given ?? measuredRate(sound.map(({ nominal }) => nominal)) ?? rate,
        invert,
      };
    }
  }
  if (best) return best;
  if (given) return { bitrate: given, invert: options.invert ?? false };
  throw noRateFound("CAN", "bitrate");
}

/** All pulses measure the rate best, but in FD only the first few of a frame are sure to be at it. */
function likelyNominalRates(wire: Wire, invert: boolean): Set<number> {
  const pulses = pulsesOf(wire, invert);
  const dominantS = Math.max(...pulses.map(({ level, widthS }) => (level === 0 ? widthS : 0)));
  const first = pulses.flatMap((_, at) =>
    (pulses[at - 1]?.widthS ?? Infinity) > 2 * dominantS ? pulses.slice(at, at + 4) : [],
  );
  return new Set([pulses, first].flatMap((some) => likelyRates(some, wire.resolutionS)));
}
