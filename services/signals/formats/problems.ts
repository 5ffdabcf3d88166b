import { limits, MiB } from "../../../protocols/limits.js";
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

/** Throws again, reworded for an operation that takes no read options. */
export function referToExport(thrown: unknown): never {
  if (!(thrown instanceof Unreadable && thrown.option)) throw thrown;
  const remedy = `${thrown.remedy} That is an argument of data_export; then use the handle that it gives.`;
  throw new BrokerError("BAD_FILE", thrown.message, { remedy });
}

export const atLine = (
  line: number,
  what: string,
  remedy: string,
  option?: keyof ReadOptions,
): Unreadable => new Unreadable(`line ${line}: ${what}`, remedy, option);

export const quoted = (text: string): string => JSON.stringify(clip(text.trim(), 60));

/** `what` says why one of the file's segments must be chosen. */
export const needsSegment = (segments: number, what: string): Unreadable =>
  new Unreadable(what, `Give segment: a number from 1 to ${segments}.`, "segment");

export const noSamples = (): Unreadable =>
  new Unreadable(
    "it holds no samples.",
    "Give a CSV, TSV or WAV file with a row for each sample and a column for each channel.",
  );

const tooLarge = (message: string): BrokerError =>
  new BrokerError("TOO_LARGE", message, { remedy: "Save fewer channels or a shorter record." });

export function checkValueCount(count: number): void {
  if (count > limits.waveformValues)
    throw tooLarge(`A waveform may hold ${limits.waveformValues} values; this has more.`);
}

/** `bytes` is the size of the samples as the file packs them, all lines together. */
export function checkLogicLength(sampleCount: number, bytes: number): void {
  if (sampleCount > limits.logicSamples || bytes > 2 * limits.logicSamples)
    throw tooLarge(
      `A logic capture may have ${limits.logicSamples} samples of 16 lines; this has more.`,
    );
}

/** For a format in which a few bytes can stand for any number of samples. */
export function checkExpansion(memoryBytes: number, fileBytes: number, mostRatio: number): void {
  checkValueCount(memoryBytes / 8);
  const mostBytes = Math.max(limits.packedWaveformBytes, fileBytes * mostRatio);
  if (memoryBytes > mostBytes)
    throw tooLarge(
      `A file of ${fileBytes} bytes may unpack to ${Math.round(mostBytes / MiB)} MiB; this is packed tighter.`,
    );
}

/** Work that needs a number for each sample must not undo what keeping logic as bits has saved. */
export function checkLogicAsNumbers(sampleCount: number, work: string): void {
  const most = limits.logicSamplesAsNumbers;
  if (sampleCount <= most) return;
  throw new BrokerError(
    "TOO_LARGE",
    `${work} takes up to ${most} logic samples; there are ${sampleCount}.`,
    {
      remedy: "Narrow the span with fromS and toS.",
    },
  );
}
