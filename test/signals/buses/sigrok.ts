// sigrok-cli's decoders, which we did not write, and our frames in the words that they print.
import { hex } from "../../../services/signals/decoders/decoder.js";

interface Peer {
  /** sigrok-cli's decoders, for options as data_decode reports them. */
  decoders(options: any): string;
  annotations: string;
  /** The annotations that are compared. */
  pattern: RegExp;
  lines(frame: any): string[];
}

const lower = (value: number, digits: number) => value.toString(16).padStart(digits, "0");
const uartOf = ({ rx, baud, invert, dataBits = 8, parity = "none" }) =>
  `uart:rx=${rx}:baudrate=${Math.round(baud)}:data_bits=${dataBits}:parity=${parity}:invert_rx=${invert ? "yes" : "no"}`;

export const sigrok: Record<string, Peer> = {
  uart: {
    decoders: uartOf,
    annotations: "uart=rx-data:rx-warnings:rx-parity-err",
    pattern: /.+/,
    lines: ({ value, error }) => [hex(value), ...(error ? ["Frame error"] : [])],
  },
  i2c: {
    decoders: ({ scl, sda }) => `i2c:scl=${scl}:sda=${sda}`,
    annotations: "i2c=addr-data",
    pattern: /^(?!Read|Write).+/,
    lines: ({ address, read, repeatedStart, data, acks, stop }) => [
      repeatedStart ? "Start repeat" : "Start",
      ...[address, ...data].flatMap((byte, at) => [
        `${at === 0 ? "Address" : "Data"} ${read ? "read" : "write"}: ${hex(byte)}`,
        acks[at] ? "ACK" : "NACK",
      ]),
      ...(stop ? ["Stop"] : []),
    ],
  },
  spi: {
    decoders: (options) =>
      ["clk", "mosi", "miso", "cs", "cpol", "cpha"]
        .filter((name) => options[name] !== undefined)
        .reduce((all, name) => `${all}:${name}=${options[name]}`, "spi"),
    annotations: "spi=miso-data:mosi-data",
    pattern: /.+/,
    lines: ({ miso, mosi }) => [miso, mosi].filter((word) => word !== undefined).map(hex),
  },
  can: {
    decoders: ({ rx, bitrate }) => `can:can_rx=${rx}:nominal_bitrate=${Math.round(bitrate)}`,
    annotations: "can=id:full-id:data:crc-sequence:ack-slot",
    pattern: /^[^(]+[^ (]/,
    lines: ({ id, extended, data, crc, ack }) => [
      ...(extended
        ? [`Identifier: ${id >>> 18}`, `Full Identifier: ${id}`]
        : [`Identifier: ${id}`]),
      ...data.map((byte, at) => `Data byte ${at}: 0x${lower(byte, 2)}`),
      `CRC-15 sequence: 0x${lower(crc, 4)}`,
      `ACK slot: ${ack ? "ACK" : "NACK"}`,
    ],
  },
  lin: {
    decoders: (options) => `${uartOf(options)},lin`,
    annotations: "lin=data:inline_error",
    pattern: /^(ID: ..|Data.+|Checksum.+)/,
    lines: ({ id, data, checksum }) => [
      `ID: ${hex(id)}`,
      ...data.map((byte) => `Data: 0x${hex(byte)}`),
      `Checksum: 0x${hex(checksum)}`,
    ],
  },
};

export function sigrokArgs(protocol: string, path: string, options: object) {
  const { decoders, annotations } = sigrok[protocol];
  return ["-i", path, "-P", decoders(options), "-A", annotations];
}

export const sigrokLines = (protocol: string, stdout: string) =>
  stdout
    .split("\n")
    .flatMap((line) => sigrok[protocol].pattern.exec(line.replace(/^\S+ /, ""))?.[0] ?? []);
