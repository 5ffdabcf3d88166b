import type { FileHandle } from "node:fs/promises";
import type { Waveform } from "../waveform.js";
import { batches, readBytes } from "./binary.js";
import type { Format } from "./format.js";
import { checkValueCount, noSamples, Unreadable } from "./problems.js";

const [PCM, FLOAT, EXTENSIBLE] = [1, 3, 0xfffe];
const MAX_CHUNKS = 1000;

/** Decoders, by format and bytes per sample. Integers become fractions of full scale. */
const decoders: Record<string, (bytes: Buffer, at: number) => number> = {
  [`${PCM}/1`]: (bytes, at) => (bytes.readUInt8(at) - 128) / 128,
  [`${PCM}/2`]: (bytes, at) => bytes.readInt16LE(at) / 2 ** 15,
  [`${PCM}/3`]: (bytes, at) => bytes.readIntLE(at, 3) / 2 ** 23,
  [`${PCM}/4`]: (bytes, at) => bytes.readInt32LE(at) / 2 ** 31,
  [`${FLOAT}/4`]: (bytes, at) => bytes.readFloatLE(at),
  [`${FLOAT}/8`]: (bytes, at) => bytes.readDoubleLE(at),
};

export const wav: Format = {
  name: "WAV",
  detect: (head) => /^(RIFF|RF64).{4}WAVE/s.test(head.toString("latin1", 0, 12)),
  read: readWav,
};

const damaged = (what: string): Unreadable =>
  new Unreadable(what, "Save it again as a WAV file of PCM or floating-point samples.");

async function readWav(file: FileHandle): Promise<Waveform> {
  const { format, position, size, notes } = await findSamples(file);
  const { tag, channelCount, rateHz, frameBytes } = format;
  const sampleBytes = frameBytes / channelCount;
  const decode = decoders[`${tag}/${sampleBytes}`];
  if (!decode)
    throw damaged(
      `its WAV encoding (format ${tag}, ${sampleBytes} bytes a sample) is not supported.`,
    );
  const sampleCount = Math.floor(size / frameBytes);
  if (sampleCount === 0) throw noSamples();
  checkValueCount(sampleCount * channelCount);

  const channels = Array.from({ length: channelCount }, (_, at) => ({
    name: `CH${at + 1}`,
    // sigrok and scopes that write floats write volts. Integers carry no scale.
    unit: tag === FLOAT ? "V" : "FS",
    samples: new Float64Array(sampleCount),
  }));
  for await (const { first, bytes } of batches(file, {
    position,
    count: sampleCount,
    recordBytes: frameBytes,
  })) {
    channels.forEach(({ samples }, channel) => {
      for (let row = first, at = channel * sampleBytes; at < bytes.length; at += frameBytes) {
        samples[row++] = decode(bytes, at);
      }
    });
  }
  return { sampleCount, sampleIntervalS: 1 / rateHz, startTimeS: 0, channels, notes };
}

interface FormatChunk {
  tag: number;
  channelCount: number;
  rateHz: number;
  frameBytes: number;
}

async function findSamples(
  file: FileHandle,
): Promise<{ format: FormatChunk; position: number; size: number; notes: string[] }> {
  const fileBytes = (await file.stat()).size;
  let format: FormatChunk | undefined;
  for (let position = 20, chunks = 0; position <= fileBytes && chunks < MAX_CHUNKS; chunks++) {
    const header = await readBytes(file, position - 8, 8);
    const [id, size] = [header.toString("latin1", 0, 4), header.readUInt32LE(4)];
    if (id === "fmt ") format = parseFormat(await readBytes(file, position, Math.min(size, 40)));
    if (id === "data" && format) {
      const left = fileBytes - position;
      // A program that streams does not know the size when it writes the header.
      const unknown = size === 0 || size === 0xffff_ffff;
      const notes = !unknown && size > left ? ["The file is shorter than its header says."] : [];
      return { format, position, size: unknown ? left : Math.min(size, left), notes };
    }
    position += size + (size % 2) + 8;
  }
  throw damaged("its WAV header is cut short or out of order.");
}

function parseFormat(bytes: Buffer): FormatChunk {
  if (bytes.length < 16) throw damaged("its WAV format chunk is cut short.");
  const tag = bytes.readUInt16LE(0);
  const format = {
    tag: tag === EXTENSIBLE && bytes.length >= 26 ? bytes.readUInt16LE(24) : tag,
    channelCount: bytes.readUInt16LE(2),
    rateHz: bytes.readUInt32LE(4),
    frameBytes: bytes.readUInt16LE(12),
  };
  const bitsFit = bytes.readUInt16LE(14) * format.channelCount <= format.frameBytes * 8;
  if (format.channelCount > 0 && format.rateHz > 0 && bitsFit) return format;
  throw damaged("its WAV header gives no usable rate, channel count or sample size.");
}
