import { limits } from "../../../protocols/limits.js";
import { BrokerError } from "../../../protocols/errors.js";
import type { ReadOptions } from "../../../protocols/model/signals.js";
import { clip } from "../../../protocols/text/phrases.js";

/** A reader does not know the file's name, so `readWaveform` puts that in front of `what`. */
export class Unreadable extends BrokerError {
  /** The read option that would settle the problem, if one would. */
  readonly option: keyof ReadOptions | undefined;

  constructor(what: string, remedy: string, option?: keyof ReadOptions) {
    super("BAD_FILE", what, { remedy });
    this.option = option;
  }
}

export const atLine = (
  line: number,
  what: string,
  remedy: string,
  option?: keyof ReadOptions,
): Unreadable => new Unreadable(`line ${line}: ${what}`, remedy, option);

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
