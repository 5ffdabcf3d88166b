// A bus's message and the idle time after it, as the level of each line in equal slots of time.
import type { Given } from "./given.js";

export interface Traffic {
  slotS: number;
  lines: number[][];
}

const IDLE_BITS = 30;
const high = (slots: number): number[] => Array<number>(slots).fill(1);
const msbFirst = (value: number, width: number): number[] =>
  Array.from({ length: width }, (_, at) => (value >> (width - 1 - at)) & 1);

/** 8N1. A faulty message has a low stop bit in its first byte. */
export function uart({ baud, text }: Given<"uart">, isFaulty: boolean): Traffic {
  const frames = [...Buffer.from(text)].flatMap((byte, at) => {
    const stop = isFaulty && at === 0 ? 0 : 1;
    // The idle bit after each stop bit lets a receiver find the next byte, also after a fault.
    return [0, ...msbFirst(byte, 8).reverse(), stop, 1];
  });
  return { slotS: 1 / baud, lines: [[...high(IDLE_BITS), ...frames]] };
}

/** One write, as SCL and SDA, in quarters of a bit. In a faulty one, the address is not acknowledged. */
export function i2c({ clockHz, address, data }: Given<"i2c">, isFaulty: boolean): Traffic {
  const bits = [address << 1, ...data].flatMap((byte, at) => [
    ...msbFirst(byte, 8),
    isFaulty && at === 0 ? 1 : 0,
  ]);
  const idle = high(4 * IDLE_BITS);
  const scl = [...idle, 1, 1, 0, ...bits.flatMap(() => [0, 1, 1, 0]), 0, 1, 1];
  const sda = [...idle, 0, 0, 0, ...bits.flatMap((bit) => [bit, bit, bit, bit]), 0, 0, 0];
  return { slotS: 1 / (4 * clockHz), lines: [scl, sda] };
}

const CAN_POLYNOMIAL = 0x4599;
/** Stuff bits differ between a sound frame and a faulty one, so the idle time makes up the length. */
const CAN_CYCLE_BITS = 200;

/** A classic data frame at a transceiver's RX pin. A faulty one has a wrong CRC. */
export function can({ bitrate, id, data }: Given<"can">, isFaulty: boolean): Traffic {
  const fields = [0, ...msbFirst(id, 11), 0, 0, 0, ...msbFirst(data.length, 4)];
  const covered = [...fields, ...data.flatMap((byte) => msbFirst(byte, 8))];
  const crc = covered.reduce(
    (sum, bit) => ((sum << 1) & 0x7fff) ^ (bit === sum >> 14 ? 0 : CAN_POLYNOMIAL),
    0,
  );
  const sent = high(IDLE_BITS);
  for (const bit of [...covered, ...msbFirst(isFaulty ? crc ^ 1 : crc, 15)]) {
    sent.push(bit);
    if (sent.slice(-5).every((earlier) => earlier === bit)) sent.push(1 - bit);
  }
  // The CRC's delimiter, and the acknowledgement.
  sent.push(1, 0);
  return { slotS: 1 / bitrate, lines: [[...sent, ...high(CAN_CYCLE_BITS - sent.length)]] };
}

/** One turn of a toothed wheel past a Hall sensor, from the gap on. */
export function crank({ rpm, teeth, missing }: Given<"crank">): Traffic {
  const line = Array.from({ length: 2 * teeth }, (_, slot) => (slot < 2 * missing ? 0 : slot % 2));
  return { slotS: 60 / rpm / line.length, lines: [line] };
}
