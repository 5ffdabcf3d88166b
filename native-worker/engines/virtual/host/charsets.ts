import { iconv } from "../../../../protocols/text/iconv.js";
import { ComError } from "./automation.js";

/** The code page of a file that is not Unicode, as on the benches that analyzers are written for. */
export const ANSI = "windows-1251";

export interface Charset {
  /** The byte order mark that a file begins with. A code page has none. */
  mark: Buffer;
  encode(text: string): Buffer;
  decode(bytes: Buffer): string;
}

export function charsetNamed(name: string): Charset {
  const library = iconv();
  try {
    // The web's names are Windows's too, such as "unicode". iconv-lite would also take "hex".
    const { encoding } = new TextDecoder(name);
    return {
      mark: library.encode("", encoding, { addBOM: true }),
      encode: (text) => library.encode(text, encoding),
      decode: (bytes) => library.decode(bytes, encoding),
    };
  } catch {
    throw new ComError(3001, `The virtual engine has no character set "${name}".`);
  }
}
