// I2C. A frame runs from a START to the STOP or repeated START that follows it.
import { limits } from "../../../protocols/limits.js";
import { clockPeriodS } from "./bit-rate.js";
import { hex, hexBytes, MISSING, orNull, type Decoder, type Emit, type Flaw } from "./decoder.js";
import { Line } from "./line.js";

/** The specification has devices ignore spikes up to this wide. */
const SPIKE_S = 50e-9;
const [REPEATED, STOPPED] = [1, 2];

export const i2c: Decoder<"i2c", "scl" | "sda"> = {
  lines: { scl: /scl|clk|clock/i, sda: /sda|data/i },
  key: "address",
  decode(wires, _options, emit) {
    const periodS = clockPeriodS(wires.scl) ?? 0;
    const glitchS = Math.min(SPIKE_S, periodS / 10);
    const [scl, sda] = [new Line(wires.scl, { glitchS }), new Line(wires.sda, { glitchS })];
    let transfer: Transfer | undefined;
    while (Math.min(scl.nextS, sda.nextS) < Infinity) {
      // Where both lines change in one sample, SDA changed while SCL was low.
      if (scl.nextS < sda.nextS || (scl.nextS === sda.nextS && scl.level === 1)) {
        scl.advance();
        if (scl.level === 1) transfer?.addBit(sda.level);
        continue;
      }
      sda.advance();
      // SDA may change as SCL begins to fall, and so cross its threshold a little earlier.
      const leadS = scl.nextS - sda.sinceS;
      if (scl.level === 0 || (leadS < periodS / 16 && sda.sinceS - scl.sinceS < periodS)) continue;
      transfer?.end(sda.sinceS, sda.level === 1 ? "stop" : "start", emit);
      transfer = sda.level === 0 ? new Transfer(sda.sinceS, transfer !== undefined) : undefined;
    }
    transfer?.end(Math.max(scl.sinceS, sda.sinceS), "cut", emit);
    return { found: {}, clockHz: periodS > 0 ? 1 / periodS : undefined };
  },
  fieldsOf: ([address, flags = 0, bytesLeftOut, ...bytes]) => ({
    address: orNull(address),
    read: isRead(bytes),
    repeatedStart: (flags & REPEATED) !== 0,
    data: bytes.slice(1).map((byte) => byte >>> 1),
    ...(bytesLeftOut !== 0 && { bytesLeftOut }),
    acks: bytes.map((byte) => (byte & 1) === 0),
    stop: (flags & STOPPED) !== 0,
  }),
  label: ({ address, read, data }) =>
    `${hex(address)} ${read ? "R" : "W"} ${hexBytes(data)}`.trim(),
};

const isRead = ([first = 0]: number[]): boolean => (first & 2) !== 0;

class Transfer {
  readonly #startS: number;
  readonly #isRepeated: boolean;
  /** Nine bits each: the byte, and then 0 if it was acknowledged. */
  readonly #bytes: number[] = [];
  #bytesLeftOut = 0;
  #isRefused = false;
  #bits = 0;
  #bitCount = 0;

  constructor(startS: number, isRepeated: boolean) {
    this.#startS = startS;
    this.#isRepeated = isRepeated;
  }

  addBit(level: number): void {
    this.#bits = (this.#bits << 1) | level;
    if (++this.#bitCount < 9) return;
    // A controller ends a read by not acknowledging, which is no error.
    if (level === 1 && !isRead(this.#bytes)) this.#isRefused = true;
    if (this.#bytes.length <= limits.frameBytes) this.#bytes.push(this.#bits);
    else this.#bytesLeftOut++;
    this.#bits = this.#bitCount = 0;
  }

  end(endS: number, by: "stop" | "start" | "cut", emit: Emit): void {
    const [first] = this.#bytes;
    // SCL rises once to make a STOP or a repeated START, and that is no bit.
    const isBroken = by !== "cut" && this.#bitCount > 1;
    if (first === undefined && !isBroken) return;
    let flaw: Flaw = by === "cut" ? "incomplete" : undefined;
    if (isBroken) flaw = "framing";
    if (this.#isRefused) flaw = "nack";
    const flags = (this.#isRepeated ? REPEATED : 0) | (by === "stop" ? STOPPED : 0);
    const head = [first === undefined ? MISSING : first >>> 2, flags, this.#bytesLeftOut];
    emit(this.#startS, endS, flaw, head.concat(this.#bytes));
  }
}
