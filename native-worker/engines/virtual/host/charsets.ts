import { ComError } from "./automation.js";

/** The code page of a file that is not Unicode, as on the benches that analyzers are written for. */
export const ANSI = "windows-1251";

const QUESTION_MARK = 0x3f;

export interface Charset {
  /** What a file in it begins with. */
  mark: Buffer;
  encode(text: string): Buffer;
  decode(bytes: Uint8Array): string;
}

const known = new Map<string, Charset>();

/** UTF-8, UTF-16 ("unicode") or a code page of one byte a character. */
export function charsetNamed(name: string): Charset {
  const charset = known.get(name) ?? makeCharset(name);
  known.set(name, charset);
  return charset;
}

function makeCharset(name: string): Charset {
  const decoder = decoderOf(name);
  const decode = (bytes: Uint8Array): string => decoder.decode(bytes);
  const { encoding } = decoder;
  if (encoding === "utf-8" || encoding === "utf-16le") {
    const encode = (text: string): Buffer => Buffer.from(text, encoding);
    return { mark: encode("\ufeff"), encode, decode };
  }
  if (!/^(windows|iso-8859|koi8|ibm)/.test(encoding)) throw unknownCharset(name);
  const table = decode(new Uint8Array(256).map((_, byte) => byte));
  const bytes = new Map([...table].map((character, byte) => [character, byte]));
  const encode = (text: string): Buffer =>
    Buffer.from(Array.from(text, (character) => bytes.get(character) ?? QUESTION_MARK));
  return { mark: Buffer.alloc(0), encode, decode };
}

function decoderOf(name: string): InstanceType<typeof TextDecoder> {
  try {
    return new TextDecoder(name.toLowerCase() === "unicode" ? "utf-16le" : name);
  } catch {
    throw unknownCharset(name);
  }
}

const unknownCharset = (name: string): ComError =>
  new ComError(3001, `The virtual engine has no character set "${name}".`);
