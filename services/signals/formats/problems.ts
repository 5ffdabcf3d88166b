import { limits } from "../../../protocols/limits.js";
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

export function checkValueCount(count: number): void {
  if (count <= limits.waveformValues) return;
  throw new BrokerError(
    "TOO_LARGE",
    `A waveform may hold ${limits.waveformValues} values; this has more.`,
    {
      remedy: "Save fewer channels or a shorter record.",
    },
  );
}
