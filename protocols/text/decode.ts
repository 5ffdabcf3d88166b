import { isUtf8 } from "node:buffer";
import { BrokerError } from "../errors.js";
import { iconv } from "./iconv.js";

/**
 * The text of a script or settings file, however an editor saved it, with LF line ends.
 * Client, broker and bench all read with this, so they agree on every line and column.
 */
export function decodeText(bytes: Uint8Array, name: string): string {
  const text = decodeBytes(bytes);
  if (looksBinary(text)) {
    throw new BrokerError("BAD_FILE", `${name} is not a text file.`, {
      remedy: "Give a file saved as UTF-8, UTF-16 or Windows-1251 text.",
    });
  }
  return text.replace(/\r\n?/g, "\n");
}

/** Decodes any bytes, even those of a binary. UTF-8 is read without loading iconv-lite. */
export function decodeBytes(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  return encoding === "utf-8" ? new TextDecoder().decode(bytes) : iconv().decode(bytes, encoding);
}

/** A byte order mark, or ASCII in 16 bits without a binary's runs of zeros. */
const UTF_16 = /^(\xff\xfe|\xfe\xff|(?!.*\0{3}).*[ -~]\0[ -~]\0)/s;

/** The vendor's rule is that a file which is not Unicode is Windows-1251. */
export function encodingOf(bytes: Uint8Array): "utf-16" | "utf-8" | "windows-1251" {
  if (UTF_16.test(String.fromCharCode(...bytes.subarray(0, 256)))) return "utf-16";
  return isUtf8(bytes) ? "utf-8" : "windows-1251";
}

function looksBinary(text: string): boolean {
  const head = text.slice(0, 4096);
  // eslint-disable-next-line no-control-regex -- control characters are what is being counted
  const controls = head.match(/[\x01-\x08\x0e-\x19\x1c-\x1f]/g)?.length ?? 0;
  return text.includes("\0") || controls > Math.max(2, head.length / 50);
}
