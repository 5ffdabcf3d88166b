// Parses what an instrument sends: lines, IEEE 488.2 blocks, and pictures with no header at all.
import { BrokerError } from "../../../protocols/errors.js";
import { KiB, MiB } from "../../../protocols/limits.js";
import { clip } from "../../../protocols/text/phrases.js";
import type { Received } from "../transports/transport.js";

const [LF, CR, HASH] = [0x0a, 0x0d, 0x23];
const MAX_LINE_BYTES = 256 * KiB;
/** Siglent puts a prefix such as "C1:WF DAT2," before a block. */
const MAX_PREFIX_BYTES = 64;
export const MAX_PICTURE_BYTES = 32 * MiB;

export const wrongReply = (what: string): BrokerError =>
  new BrokerError("INSTRUMENT_ERROR", `The instrument ${what}.`, {
    remedy: "Nothing was stored. Try again; if it persists, look at device_status.",
  });

export const shown = (reply: string): string => JSON.stringify(clip(reply, 80));

export class Replies {
  readonly #pull: () => Promise<Received>;
  #held: Buffer = Buffer.alloc(0);
  /** The transport has marked the end of this reply, so no more of it will come. */
  #hasEnded = false;

  /** `pull` gives the next bytes, and throws if there will be none. */
  constructor(pull: () => Promise<Received>) {
    this.#pull = pull;
  }

  /** Whether anything but line ends is left over, which no query asked for. */
  get hasSurplus(): boolean {
    return this.#held.some((byte) => byte !== LF && byte !== CR);
  }

  async line(): Promise<string> {
    await this.#skipLineEnds();
    for (;;) {
      const length = this.#held.indexOf(LF) + 1 || (this.#hasEnded ? this.#held.length : 0);
      if (length > 0) return (await this.#take(length)).toString("latin1").trim();
      if (this.#held.length > MAX_LINE_BYTES) throw wrongReply("sent a line of more than 256 KiB");
      await this.#fill();
    }
  }

  async isBlockNext(): Promise<boolean> {
    await this.#skipLineEnds();
    while (this.#held.length < 2 && !this.#hasEnded) await this.#fill();
    return /^([\w: ]+,)?#[1-9]/.test(this.#held.toString("latin1", 0, MAX_PREFIX_BYTES));
  }

  /** Reads up to a block's first byte, and gives its length. */
  async blockLength(): Promise<number> {
    await this.#skipLineEnds();
    let prefix = "";
    for (let byte = await this.#byte(); byte !== HASH; byte = await this.#byte()) {
      prefix += String.fromCharCode(byte);
      if (byte < 0x20 || byte > 0x7e || prefix.length > MAX_PREFIX_BYTES) {
        throw wrongReply(`sent ${shown(prefix.trim())} in place of a block`);
      }
    }
    const width = (await this.#take(1)).toString("latin1");
    const digits = /^[1-9]$/.test(width)
      ? (await this.#take(Number(width))).toString("latin1")
      : "";
    if (!/^\d+$/.test(digits))
      throw wrongReply(`began a block with ${shown(`#${width}${digits}`)}`);
    return Number(digits);
  }

  /**
   * A block's bytes, as they come. Data may hold any byte, so only the line ends or end mark after it show
   * that it was as long as its header said: they are read before this finishes.
   */
  async *blockBytes(length: number, lineEnds: number): AsyncGenerator<Buffer> {
    let lastByte: number | undefined;
    for (let left = length; left > 0;) {
      if (this.#held.length === 0) await this.#fill();
      const part = await this.#take(Math.min(left, this.#held.length));
      left -= part.length;
      lastByte = part.at(-1);
      yield part;
    }
    for (let count = 0; count < lineEnds; count++) {
      if (this.#held.length === 0 && !this.#hasEnded) await this.#fill();
      // An end mark may stand in for a line end, unless the line end may have made up for a lost byte.
      if (this.#held.length === 0 && this.#hasEnded && lastByte !== LF) return;
      let byte = await this.#byte();
      if (byte === CR) byte = await this.#byte();
      if (byte !== LF) throw wrongReply("sent a block of another length than it announced");
    }
  }

  async block(maxBytes: number): Promise<Buffer> {
    const length = await this.blockLength();
    if (length > maxBytes)
      throw wrongReply(`announced a block of ${length} bytes, which is too large`);
    const parts: Buffer[] = [];
    for await (const part of this.blockBytes(length, 1)) parts.push(part);
    return Buffer.concat(parts);
  }

  /** A PNG or BMP, whose own structure is all that says where it ends. */
  async barePicture(): Promise<Buffer> {
    await this.#skipLineEnds();
    const parts = [await this.#take(8)];
    const [head = Buffer.alloc(8)] = parts;
    let total = head.length;
    const more = async (length: number): Promise<Buffer> => {
      total += length;
      if (length < 0 || total > MAX_PICTURE_BYTES)
        throw wrongReply("announced a picture of an impossible size");
      const part = await this.#take(length);
      parts.push(part);
      return part;
    };
    if (head.toString("latin1", 0, 2) === "BM") {
      await more(head.readUInt32LE(2) - head.length);
    } else if (head.toString("latin1", 1, 4) === "PNG") {
      for (let type = ""; type !== "IEND";) {
        const chunk = await more(8);
        type = chunk.toString("latin1", 4);
        await more(chunk.readUInt32BE(0) + 4);
      }
    } else {
      throw wrongReply("sent neither a PNG nor a BMP");
    }
    return Buffer.concat(parts);
  }

  async #more(): Promise<Buffer> {
    if (this.#hasEnded) throw wrongReply("ended its reply too soon");
    const { bytes, endsMessage } = await this.#pull();
    this.#hasEnded = endsMessage;
    return bytes;
  }

  async #fill(): Promise<void> {
    const more = await this.#more();
    this.#held = this.#held.length > 0 ? Buffer.concat([this.#held, more]) : more;
  }

  async #take(length: number): Promise<Buffer> {
    const parts = [this.#held];
    for (let size = this.#held.length; size < length; size += parts.at(-1)?.length ?? 0) {
      parts.push(await this.#more());
    }
    const all = parts.length > 1 ? Buffer.concat(parts) : this.#held;
    this.#held = all.subarray(length);
    return all.subarray(0, length);
  }

  async #byte(): Promise<number> {
    return (await this.#take(1)).readUInt8();
  }

  async #skipLineEnds(): Promise<void> {
    for (;;) {
      const first = this.#held.findIndex((byte) => byte !== LF && byte !== CR);
      this.#held = this.#held.subarray(first < 0 ? this.#held.length : first);
      if (first >= 0) return;
      this.#hasEnded = false;
      await this.#fill();
    }
  }
}
