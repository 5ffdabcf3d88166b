import { BrokerError } from "../../../protocols/errors.js";
import { clip } from "../../../protocols/text/decode.js";

/** Thrown where the file's name is not known; `readWaveform` puts it in front. */
export class Unreadable extends BrokerError {
  constructor(what: string, remedy: string) {
    super("BAD_FILE", what, { remedy });
  }
}

export const atLine = (line: number, what: string, remedy: string): Unreadable =>
  new Unreadable(`line ${line}: ${what}`, remedy);

export const quoted = (text: string): string => JSON.stringify(clip(text.trim(), 60));

export const noSamples = (): Unreadable =>
  new Unreadable(
    "it holds no samples.",
    "Give a CSV, TSV or WAV file with a row for each sample and a column for each channel.",
  );

/** As doubles these take 1.6 GB. */
export const MAX_VALUES = 200_000_000;

export function checkValueCount(count: number): void {
  if (count <= MAX_VALUES) return;
  throw new BrokerError("TOO_LARGE", `A waveform may hold ${MAX_VALUES} values; this has more.`, {
    remedy: "Save fewer channels or a shorter record.",
  });
}
