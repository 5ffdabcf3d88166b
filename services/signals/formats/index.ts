import { open, type FileHandle } from "node:fs/promises";
import { BrokerError, messageOf } from "../../../protocols/errors.js";
import type { ReadOptions } from "../../../protocols/model/signals.js";
import { baseName, extensionOf } from "../../../protocols/text/paths.js";
import { encodingOf } from "../../../protocols/text/decode.js";
import { isCapture, readCapture } from "./capture.js";
import type { Waveform } from "../waveform.js";
import { readBytes } from "./binary.js";
import { Unreadable } from "./problems.js";
import { readText } from "./table/text.js";
import { isWav, readWav } from "./wav.js";

/**
 * Reads a table, a WAV file or a stored capture, whichever its content shows it to be.
 * `name` is what the user calls the file, where `path` is only a copy of it.
 */
export async function readWaveform(
  path: string,
  { name = path, ...options }: ReadOptions & { name?: string } = {},
): Promise<Waveform> {
  let file: FileHandle | undefined;
  try {
    refuseVendorFormat(name);
    file = await open(path);
    return await readByContent(file, options);
  } catch (thrown) {
    throw named(thrown, baseName(name));
  } finally {
    await file?.close();
  }
}

function refuseVendorFormat(name: string): void {
  if (extensionOf(name) !== ".mwf") return;
  throw new Unreadable(
    "the vendor's .mwf format is unpublished, so only the vendor's program can open it.",
    "Use a bench that has that program, or export the waveform from it as CSV or WAV.",
  );
}

async function readByContent(file: FileHandle, options: ReadOptions): Promise<Waveform> {
  const head = await readBytes(file, 0, 4096);
  const readBinary = isWav(head) ? readWav : isCapture(head) ? readCapture : undefined;
  if (readBinary) {
    const waveform = await readBinary(file);
    return { ...waveform, sampleIntervalS: options.sampleIntervalS ?? waveform.sampleIntervalS };
  }
  const encoding = encodingOf(head);
  if (!encoding.startsWith("utf-16") && /\0[^\0]/.test(head.toString("latin1"))) {
    throw new Unreadable(
      "it is neither text, WAV nor a scopebus capture.",
      "Export it as CSV from the instrument, its software or the spreadsheet.",
    );
  }
  return readText(file, encoding, options);
}

function named(thrown: unknown, name: string): unknown {
  if (thrown instanceof Unreadable) {
    const message = `${name}${thrown.message.startsWith("line") ? "," : ":"} ${thrown.message}`;
    return new BrokerError("BAD_FILE", message, { remedy: thrown.remedy });
  }
  if (!(thrown as NodeJS.ErrnoException).syscall) return thrown;
  return new BrokerError("BAD_FILE", `Cannot read ${name}: ${messageOf(thrown)}.`, {
    remedy: "Check the path.",
    cause: thrown,
  });
}
