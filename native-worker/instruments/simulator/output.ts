// What the simulator sends that is not text: converter codes and pictures.
import type { ChannelSettings } from "../../../protocols/model/instruments.js";
import type { Waveform } from "../../../services/signals/index.js";
import { illegal } from "./commands.js";
import { clamp, voltsAt, type Acquisition, type ScopeModel } from "./model.js";

export interface Converter {
  bytes: 1 | 2;
  /** The code at mid-screen. */
  middle: number;
  codesPerDiv: number;
  range: [least: number, most: number];
}

/** A channel of the last acquisition. */
export interface Stored {
  record: Acquisition;
  channel: ChannelSettings;
}

/**
 * A deeper record is thinned to `mostPoints` over the same time. Undefined if there has been no
 * acquisition, or the channel was off for it.
 */
export function stored(
  scope: ScopeModel,
  number: number,
  mostPoints = Infinity,
): Stored | undefined {
  const { record } = scope;
  const channel = record?.channels[number - 1];
  if (!record || !channel?.enabled) return undefined;
  const depth = Math.min(record.depth, mostPoints);
  const sampleIntervalS = record.sampleIntervalS * (record.depth / depth);
  return { record: { ...record, depth, sampleIntervalS }, channel };
}

/** Codes are made a piece at a time, so that a deep record takes little memory and blocks nothing. */
const PIECE = 32_768;

function* codes(
  { record, channel }: Stored,
  converter: Converter,
  from: number,
  count: number,
): Generator<Buffer> {
  const volts = voltsAt(record, channel);
  const codesPerVolt = converter.codesPerDiv / channel.voltsPerDiv;
  const [least, most] = converter.range;
  for (let done = 0; done < count; done += PIECE) {
    const piece = new (converter.bytes === 1 ? Uint8Array : Uint16Array)(
      Math.min(PIECE, count - done),
    );
    for (let at = 0; at < piece.length; at++) {
      const timeS = record.startTimeS + (from + done + at) * record.sampleIntervalS;
      piece[at] = clamp(
        Math.round(converter.middle + (volts(timeS) - channel.offsetV) * codesPerVolt),
        least,
        most,
      );
    }
    yield Buffer.from(piece.buffer);
  }
}

interface Framing {
  prefix?: string;
  /** The digits of the block's length: by default, as many as it needs. */
  digits?: number;
  end?: string;
}

export function* block(
  length: number,
  parts: Iterable<Buffer>,
  { prefix = "", digits = 0, end = "\n" }: Framing,
): Generator<Buffer> {
  const size = String(length).padStart(digits, "0");
  yield Buffer.from(`${prefix}#${size.length}${size}`);
  yield* parts;
  yield Buffer.from(end);
}

interface Page {
  from?: number;
  most?: number;
  /** The header wrongly counts samples, and not bytes. */
  countsSamples?: boolean;
}

/** Up to `most` codes. The block is empty where there is nothing to send, as real scopes have it. */
export function codeBlock(
  source: Stored | undefined,
  converter: Converter,
  { from = 0, most = Infinity, countsSamples, ...framing }: Framing & Page,
): Iterable<Buffer> {
  const count = Math.max(0, Math.min(most, (source?.record.depth ?? 0) - from));
  const parts = source ? codes(source, converter, from, count) : [];
  return block(countsSamples ? count : count * converter.bytes, parts, framing);
}

const MEASURED_POINTS = 2000;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** The scope's own measurement. It looks at scattered samples, and knows nothing of their codes. */
export function measured(scope: ScopeModel, number: number, item: string): number | undefined {
  const source = stored(scope, number);
  if (!source) return undefined;
  const { startTimeS, sampleIntervalS, depth } = source.record;
  const volts = voltsAt(source.record, source.channel);
  const values = Array.from({ length: MEASURED_POINTS }, (_, at) =>
    volts(startTimeS + Math.floor(((at * GOLDEN_RATIO) % 1) * depth) * sampleIntervalS),
  );
  if (/^V?MAX(IMUM)?$/i.test(item)) return Math.max(...values);
  if (/^V?MIN(IMUM)?$/i.test(item)) return Math.min(...values);
  throw illegal();
}

/** What SCPI scopes answer where they have no measurement. */
export const NO_VALUE = 9.9e37;

const SCREEN_POINTS = 1200;

export async function screenPng(scope: ScopeModel): Promise<Buffer> {
  const { analyse } = await import("../../../services/signals/index.js");
  const { record } = scope;
  const spanS = scope.traits.divisions * (record ?? scope.setup).secondsPerDiv;
  const [startTimeS, sampleIntervalS] = [record?.startTimeS ?? -spanS / 2, spanS / SCREEN_POINTS];
  const channels = (record ?? scope.setup).channels
    .filter(({ enabled }) => enabled)
    .map((channel) => {
      const volts = record ? voltsAt(record, channel) : () => NaN;
      const [bottomV, topV] = [
        channel.offsetV - 4 * channel.voltsPerDiv,
        channel.offsetV + 4 * channel.voltsPerDiv,
      ];
      const samples = Float64Array.from({ length: SCREEN_POINTS }, (_, at) =>
        clamp(volts(startTimeS + at * sampleIntervalS), bottomV, topV),
      );
      return { name: `CH${channel.channel}, ${channel.voltsPerDiv} V/div`, unit: "V", samples };
    });
  const waveform: Waveform = {
    sampleCount: SCREEN_POINTS,
    sampleIntervalS,
    startTimeS,
    channels,
    notes: [],
  };
  const title = `Simulated oscilloscope: ${scope.state}`;
  return Buffer.from((await analyse("data_plot", waveform, {}, title)).image.data, "base64");
}

export async function* screenBlock(scope: ScopeModel, digits: number): AsyncGenerator<Buffer> {
  const png = await screenPng(scope);
  yield* block(png.length, [png], { digits });
}

/** Sends a picture with no block around it. */
export async function* barePicture(picture: Promise<Buffer>): AsyncGenerator<Buffer> {
  yield await picture;
  yield Buffer.from("\n");
}

/** The screen as a BMP, top down, with 5, 6 and 5 bits to a pixel, as older Siglents send it. */
export async function screenBmp(scope: ScopeModel): Promise<Buffer> {
  const { PNG } = await import("pngjs");
  const { width, height, data } = PNG.sync.read(await screenPng(scope));
  const pixels = Uint16Array.from({ length: width * height }, (_, at) => {
    const [red = 0, green = 0, blue = 0] = data.subarray(4 * at, 4 * at + 3);
    return ((red >> 3) << 11) | ((green >> 2) << 5) | (blue >> 3);
  });
  const [headerBytes, infoBytes, onePlaneOf16Bits, bitfields] = [66, 40, 0x0010_0001, 3];
  const header = Int32Array.of(
    ...[headerBytes + pixels.byteLength, 0, headerBytes],
    ...[infoBytes, width, -height, onePlaneOf16Bits, bitfields, pixels.byteLength, 0, 0, 0, 0],
    ...[0xf800, 0x07e0, 0x001f],
  );
  return Buffer.concat([Buffer.from("BM"), Buffer.from(header.buffer), Buffer.from(pixels.buffer)]);
}
