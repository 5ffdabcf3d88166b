// Random traffic for each bus, written from its specification, with the frames that it should decode to.
// Time is counted in bits here, and `record` turns it into samples.
import { seeded } from "../files.js";

export class Traffic {
  now = 0;
  readonly frames: any[] = [];
  /** Each line's first level, and the times of its edges. */
  readonly lines: Record<string, { first: number; edges: number[] }> = {};
  /** What a decoder cannot find for itself, and what it can. */
  given: any = {};
  findable: any = {};
  /** The narrowest pulse. */
  narrowest = 1;
  readonly random: () => number;

  constructor(seed: number, levels: Record<string, number>) {
    // Neighbouring seeds give neighbouring first numbers, unless they are stirred.
    this.random = seeded(Math.imul(seed ^ (seed >>> 15), 0x2c1b3c6d));
    for (const [name, first] of Object.entries(levels)) this.lines[name] = { first, edges: [] };
  }

  below = (count: number) => Math.floor(this.random() * count);
  pick = <T>(...choices: T[]) => choices[this.below(choices.length)];
  bytes = (length: number) => Array.from({ length }, () => this.below(256));

  /** Sets a line, and lets `bits` pass. */
  set(name: string, level: number, bits = 0) {
    const { first, edges } = this.lines[name];
    if (((first + edges.length) & 1) !== level) edges.push(this.now);
    this.now += bits;
  }

  send(name: string, levels: number[], bits = 1) {
    for (const level of levels) this.set(name, level, bits);
  }
}

export interface Plan {
  seed: number;
  frames: number;
  /** The share of frames that have an error. */
  faulty?: number;
  /** Only the usual format, which sigrok's decoders know too. */
  plain?: boolean;
}

const msbFirst = (value: number, length: number) =>
  Array.from({ length }, (_, at) => (value >>> (length - 1 - at)) & 1);
const lsbFirst = (value: number, length: number) => msbFirst(value, length).reverse();
const odd = (bits: number[]) => bits.reduce((sum, bit) => sum ^ bit, 0);
const valueOf = (bits: number[]) => parseInt(bits.join(""), 2);

function uart({ seed, frames, faulty = 0, plain }: Plan) {
  const bus = new Traffic(seed, { rx: 1 });
  const { dataBits, parity, stopBits } = (bus.given = plain
    ? { dataBits: 8, parity: "none", stopBits: 1 }
    : {
        dataBits: bus.pick(5, 7, 8, 9),
        parity: bus.pick("none", "even", "odd", "mark"),
        stopBits: bus.pick(1, 1.5, 2),
      });
  bus.now = 15;
  while (bus.frames.length < frames) {
    const value = bus.below(2 ** dataBits);
    const faults = parity === "none" ? ["framing"] : ["framing", "parity"];
    const error = bus.random() < faulty ? bus.pick(...faults) : undefined;
    const data = lsbFirst(value, dataBits);
    const check = { even: [odd(data)], odd: [odd(data) ^ 1], mark: [1], none: [] }[parity];
    bus.frames.push({ time: bus.now, value, error });
    bus.send("rx", [0, ...data, ...check.map((bit) => (error === "parity" ? bit ^ 1 : bit))]);
    if (error === "framing") bus.set("rx", 0, 1);
    bus.set("rx", 1, stopBits + bus.pick(0, 0, 3 * bus.random()));
  }
  bus.now += 15;
  return bus;
}

function lin({ seed, frames, faulty = 0, plain }: Plan) {
  const bus = new Traffic(seed, { rx: 1 });
  const { version } = (bus.given = { version: plain ? 2 : bus.pick(1, 2) });
  bus.now = 15;
  while (bus.frames.length < frames) {
    const error = bus.random() < faulty ? bus.pick("parity", "checksum", "framing") : undefined;
    const id = bus.below(62);
    const [a, b, c, d, e, f] = lsbFirst(id, 6);
    const pid =
      (id + 64 * (a ^ b ^ c ^ e) + 128 * (b ^ d ^ e ^ f ^ 1)) ^ (error === "parity" ? 64 : 0);
    const data = bus.bytes(1 + bus.below(8));
    const sum = data.reduce((all, byte) => all + byte, version === 2 && id < 60 ? pid : 0);
    const checksum = (255 - (sum % 255 || (sum && 255))) ^ (error === "checksum" ? 4 : 0);
    bus.frames.push({ time: bus.now, id, pid, data, checksum, error });
    bus.set("rx", 0, 13 + bus.below(4));
    bus.set("rx", 1, 1 + bus.random());
    for (const [at, byte] of [0x55, pid, ...data, checksum].entries()) {
      bus.send("rx", [0, ...lsbFirst(byte, 8)]);
      if (error === "framing" && at === 1) bus.set("rx", 0, 0.9);
      bus.set("rx", 1, 1 + 2 * bus.random());
    }
    bus.now += 30 * bus.random();
  }
  bus.now += 40;
  return bus;
}

function i2c({ seed, frames, faulty = 0 }: Plan) {
  const bus = new Traffic(seed, { scl: 1, sda: 1 });
  bus.narrowest = 0.25;
  const clock = (level: number) => {
    bus.set("scl", 0, 0.25);
    // Now and then a device stretches the clock.
    bus.set("sda", level, bus.random() < 0.02 ? 3 : 0.25);
    bus.set("scl", 1, 0.5);
  };
  bus.now = 2;
  for (let repeatedStart = false; bus.frames.length < frames;) {
    const [address, read] = [8 + bus.below(112), bus.pick(false, true)];
    const error = bus.random() < faulty ? "nack" : undefined;
    const data = bus.bytes(error && read ? 0 : bus.below(5) + (error ? 0 : 1));
    const acks = [...data.map(() => true), !error && !read];
    const stop = bus.frames.length === frames - 1 || bus.pick(true, false);
    bus.frames.push({ time: bus.now, address, read, repeatedStart, data, acks, stop, error });
    bus.set("sda", 0, 0.5);
    for (const [at, byte] of [2 * address + Number(read), ...data].entries())
      [...msbFirst(byte, 8), Number(!acks[at])].forEach(clock);
    clock(stop ? 0 : 1);
    if (stop) bus.set("sda", 1, 1 + 2 * bus.random());
    repeatedStart = !stop;
  }
  return bus;
}

function spi({ seed, frames, plain }: Plan) {
  const [cpol, cpha] = plain ? [0, 0] : lsbFirst(seed, 2);
  const bus = new Traffic(seed, { clk: cpol, mosi: 0, miso: 0, cs: 1 });
  bus.narrowest = 0.5;
  bus.findable = { cpol, cpha };
  const { wordBits, bitOrder } = (bus.given = plain
    ? { wordBits: 8, bitOrder: "msb-first" }
    : { wordBits: bus.pick(8, 12, 32), bitOrder: bus.pick("msb-first", "lsb-first") });
  const bitsOf = bitOrder === "msb-first" ? msbFirst : lsbFirst;
  bus.now = 2;
  for (let transfer = 0; bus.frames.length < frames; transfer++) {
    bus.set("cs", 0, 1);
    for (let words = 1 + bus.below(6); words > 0; words--) {
      const [mosi, miso] = [bus.below(2 ** wordBits), bus.below(2 ** wordBits)];
      bus.frames.push({ time: bus.now + 0.5, mosi, miso, transfer });
      const [sent, received] = [bitsOf(mosi, wordBits), bitsOf(miso, wordBits)];
      for (let at = 0; at < wordBits; at++) {
        bus.set("clk", cpol ^ cpha);
        bus.set("mosi", sent[at]);
        bus.set("miso", received[at], 0.5);
        bus.set("clk", cpol ^ cpha ^ 1, 0.5);
      }
    }
    bus.set("clk", cpol, 1);
    bus.set("cs", 1, 1 + bus.random());
  }
  return bus;
}

/** The remainder of long division, by a polynomial that is given as its powers. */
function remainder(bits: number[], [width, ...powers]: number[], presetsTop = false) {
  const rest = [...bits, ...Array(width).fill(0)];
  if (presetsTop) rest[0] ^= 1;
  for (let at = 0; at < bits.length; at++)
    if (rest[at]) for (const power of powers) rest[at + width - power] ^= 1;
  return rest.slice(bits.length);
}

function stuffed(bits: number[], atEnd = true) {
  const wire: number[] = [];
  let run = 0;
  for (const [at, bit] of bits.entries()) {
    run = bit === wire.at(-1) ? run + 1 : 1;
    wire.push(bit);
    if (run < 5 || (!atEnd && at === bits.length - 1)) continue;
    wire.push(bit ^ 1);
    run = 1;
  }
  return wire;
}

/** From the start of frame to the end of the CRC, and the CRC. */
function canBits(header: number[], body: number[], fd: boolean, long: boolean, spoil: boolean) {
  const spoilt = (crc: number[]) => crc.with(3, crc[3] ^ Number(spoil));
  const bits = [...header, ...body];
  if (!fd) {
    const crc = spoilt(remainder(bits, [15, 14, 10, 8, 7, 4, 3, 0]));
    return { wire: stuffed([...bits, ...crc]), crc: valueOf(crc) };
  }
  const wire = stuffed(bits, false);
  const gray = msbFirst([0, 1, 3, 2, 6, 7, 5, 4][(wire.length - bits.length) % 8], 3);
  const count = [...gray, odd(gray)];
  const powers = long ? [21, 20, 13, 11, 7, 4, 3, 0] : [17, 16, 14, 13, 11, 6, 4, 3, 1, 0];
  const crc = spoilt(remainder([...wire, ...count], powers, true));
  for (const [at, bit] of [...count, ...crc].entries())
    wire.push(...(at % 4 === 0 ? [wire.at(-1) ^ 1] : []), bit);
  return { wire, crc: valueOf(crc) };
}

function can({ seed, frames, faulty = 0, plain }: Plan) {
  const bus = new Traffic(seed, { rx: 1 });
  const speedUp = plain ? 0 : bus.pick(0, 2, 4, 8);
  const samplePoint = 0.7 + 0.175 * bus.random();
  bus.narrowest = 1 / (speedUp || 1);
  bus.now = 12;
  while (bus.frames.length < frames) {
    const error = bus.random() < faulty ? bus.pick("crc", "nack", "stuffing") : undefined;
    const [extended, fd] = [bus.pick(false, true), speedUp > 0 && bus.random() < 0.7];
    const [remote, brs, esi] = [!fd && !plain, fd, fd].map(
      (may, at) => may && bus.random() < [0.1, 0.8, 0.3][at],
    );
    const id = bus.below(extended ? 2 ** 29 : 2 ** 11);
    const dlc = bus.below(fd ? 16 : 9);
    const data = bus.bytes(remote ? 0 : dlc <= 8 ? dlc : [12, 16, 20, 24, 32, 48, 64][dlc - 9]);
    const idBits = extended
      ? [...msbFirst(id >>> 18, 11), 1, 1, ...msbFirst(id, 18), +remote]
      : [...msbFirst(id, 11), +remote, 0];
    const header = [0, ...idBits, ...(fd ? [1, 0, +brs] : extended ? [0, 0] : [0])];
    const body = [
      ...(fd ? [+esi] : []),
      ...msbFirst(dlc, 4),
      ...data.flatMap((byte) => msbFirst(byte, 8)),
    ];
    const { wire, crc } = canBits(header, body, fd, data.length > 16, error === "crc");
    const slow = stuffed(header, false).length;
    const time = bus.now;
    if (error === "stuffing") {
      bus.frames.push({ time, id, error });
      bus.send("rx", [...wire.slice(0, slow - +fd), 0, 0, 0, 0, 0, 0, 0]);
    } else {
      const ack = error !== "nack";
      const flags = { brs: brs || undefined, esi: esi || undefined };
      bus.frames.push({ time, id, extended, remote, fd, ...flags, data, crc, ack, error });
      // The rate switches at the sample points of BRS and of the CRC's delimiter.
      const fast = brs ? 1 / speedUp : 1;
      bus.send("rx", wire.slice(0, slow - 1));
      bus.set("rx", wire[slow - 1], samplePoint + (1 - samplePoint) * fast);
      bus.send("rx", wire.slice(slow), fast);
      bus.set("rx", 1, samplePoint * fast + 1 - samplePoint);
      bus.set("rx", Number(!ack), 1);
    }
    bus.set("rx", 1, 11 + bus.pick(0, 20 * bus.random()));
  }
  return bus;
}

export const traffic = { uart, i2c, spi, can, lin };
export const protocols = Object.keys(traffic) as (keyof typeof traffic)[];
