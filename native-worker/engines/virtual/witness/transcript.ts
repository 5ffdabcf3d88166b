import { createHash } from "node:crypto";

const PENDING_CHARS = 65_536;

export interface Sealed {
  digest: string;
  text: string;
  isCut: boolean;
}

/** A text of any length, of which the start is kept and the whole is hashed. */
export class Transcript {
  readonly #hash = createHash("sha256");
  readonly #kept: string[] = [];
  #room: number;
  #pending = "";

  constructor(keptChars: number) {
    this.#room = keptChars;
  }

  add(text: string): void {
    this.#pending += text;
    if (this.#pending.length >= PENDING_CHARS) this.#flush();
  }

  seal(): Sealed {
    this.#flush();
    return { digest: this.#hash.digest("hex"), text: this.#kept.join(""), isCut: this.#room < 0 };
  }

  #flush(): void {
    // UTF-8 would make all lone surrogates alike.
    this.#hash.update(this.#pending, "utf16le");
    if (this.#room > 0) this.#kept.push(this.#pending.slice(0, this.#room));
    this.#room -= this.#pending.length;
    this.#pending = "";
  }
}
