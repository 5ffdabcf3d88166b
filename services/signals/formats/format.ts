import type { FileHandle } from "node:fs/promises";
import type { ReadOptions } from "../../../protocols/model/signals.js";
import type { Waveform } from "../waveform.js";

export const HEAD_BYTES = 4096;

export interface Format {
  /** As it reads in "it is neither text, WAV nor a scopebus capture". */
  name: string;
  /** `head` is the file's first `HEAD_BYTES`, and `extension` is in lower case, such as ".bin". */
  detect(head: Buffer, extension: string): boolean;
  /** Throws `Unreadable` for a file that is damaged or ambiguous. */
  read(file: FileHandle, options: ReadOptions): Promise<Waveform>;
}
