import { isUtf8 } from "node:buffer";
import { BrokerError } from "../errors.js";

/**
 * The text of a script or settings file, however an editor saved it, with LF line ends.
 * Client, broker and bench all read with this, so they agree on every line and column.
 */
export function decodeText(bytes: Uint8Array, name: string): string {
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes);
  if (looksBinary(text)) {
    throw new BrokerError("BAD_FILE", `${name} is not a text file.`, {
      remedy: "Give a file saved as UTF-8, UTF-16 or Windows-1251 text.",
    });
  }
  return text.replace(/\r\n?/g, "\n");
}

export function encodingOf(bytes: Uint8Array): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  // With no mark, UTF-16 still shows: the high byte of each ASCII character is zero.
  const head = bytes.subarray(0, 4096);
  const zerosAt = (parity: number): number =>
    head.filter((byte, at) => byte === 0 && at % 2 === parity).length;
  const [even, odd] = [zerosAt(0), zerosAt(1)];
  if (odd > head.length / 8 && even < odd / 8) return "utf-16le";
  if (even > head.length / 8 && odd < even / 8) return "utf-16be";
  return isUtf8(bytes) ? "utf-8" : "windows-1251";
}

function looksBinary(text: string): boolean {
  const head = text.slice(0, 4096);
  // eslint-disable-next-line no-control-regex -- control characters are what is being counted
  const controls = head.match(/[\x01-\x08\x0e-\x19\x1c-\x1f]/g)?.length ?? 0;
  return text.includes("\0") || controls > Math.max(2, head.length / 50);
}
