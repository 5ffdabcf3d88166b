// What was said to an instrument and what it answered, without anything that tells whose it is.
import { gzipSync } from "node:zlib";
import type { Tap } from "../scpi/client.js";

interface Exchange {
  command: string;
  reply: Buffer[];
  isPicture: boolean;
}

const FORMAT = { format: "scopebus-transcript", version: 1 };
const BMP_HEADER_BYTES = 66;

export class ScpiTranscript implements Tap {
  /** While this is set, replies have their pixels blanked, since a screen can show an address. */
  expectsPicture = false;
  readonly #exchanges: Exchange[] = [];
  #asked: Exchange | undefined;

  sent(command: string, isQuery: boolean): void {
    const exchange = { command, reply: [], isPicture: this.expectsPicture };
    this.#exchanges.push(exchange);
    if (isQuery) this.#asked = exchange;
  }

  received(bytes: Buffer): void {
    this.#asked?.reply.push(Buffer.from(bytes));
  }

  /** JSON lines: `heading`, and then each command with its reply. */
  toFile(heading: object, conceal: (text: string) => string): Buffer {
    const lines = this.#exchanges.map(({ command, reply: parts, isPicture }) => {
      const bytes = Buffer.concat(parts);
      if (isPicture) blankPicture(bytes);
      const reply = conceal(bytes.toString("latin1"));
      if (reply === "") return { command };
      if (/^[ -~\r\n]{1,1000}$/.test(reply)) return { command, reply };
      return { command, replyGzip: gzipSync(Buffer.from(reply, "latin1")).toString("base64") };
    });
    const all = [{ ...FORMAT, ...heading }, ...lines];
    return Buffer.from(all.map((line) => `${JSON.stringify(line)}\n`).join(""));
  }
}

/** Keeps the structure by which a driver finds the picture's end. What has none is blanked whole. */
function blankPicture(reply: Buffer): void {
  const head = reply.toString("latin1", 0, 32);
  const png = head.indexOf("\x89PNG");
  if (png < 0) {
    const start = head.indexOf("BM") + BMP_HEADER_BYTES;
    if (reply.length > 1000) reply.fill(0, start, reply.length - 2);
    return;
  }
  for (let at = png + 8; at + 12 <= reply.length; at += 12 + reply.readUInt32BE(at)) {
    const end = Math.min(reply.length, at + 8 + reply.readUInt32BE(at));
    if (reply.toString("latin1", at + 4, at + 8) !== "IHDR") reply.fill(0, at + 8, end);
  }
}

/** Gives what hides an instrument's serial number and its host. Lengths stay, so that blocks stay whole. */
export function concealer(identity: string, address: string): (text: string) => string {
  const serial = identity.split(",")[2]?.trim() ?? "";
  const hosts = address.match(/\[[^\]]+\]|[\w.-]+/g) ?? [];
  const host = hosts.find((part) => !/^(TCPIP\d*|vxi11)$/i.test(part)) ?? "";
  // A serial number such as "0" says nothing, and hiding it would spoil every other reply.
  const secrets = [address, host.replace(/[[\]]/g, ""), serial].filter(({ length }) => length > 3);
  return (text) =>
    secrets
      .reduce((hidden, secret) => hidden.replaceAll(secret, "X".repeat(secret.length)), text)
      // A failed connection names the number that the host's name stood for.
      .replace(/(?<=\bE[A-Z]{4,} )[\da-f.:]{3,}/g, (found) => "X".repeat(found.length));
}
