// A sigrok session: a ZIP of an INI file, packed logic samples, and floats for each analog channel.
import type { FileHandle } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { limits, MiB } from "../../../protocols/limits.js";
import type { ReadOptions } from "../../../protocols/model/signals.js";
import { BitsUnpacker } from "../bits.js";
import { shifted } from "../numbers.js";
import { NO_UNIT, slice, type Channel, type Waveform } from "../waveform.js";
import type { Format } from "./format.js";
import { checkExpansion, checkLogicLength, noSamples, Unreadable } from "./problems.js";
import { zipMembers, type Member } from "./zip.js";

const FLOAT_BYTES = 4;

export const sigrok: Format = {
  name: "a sigrok session",
  detect: (head) =>
    /^PK.{28}(version|metadata|logic-1|analog-1)/s.test(head.toString("latin1", 0, 40)),
  read: readSession,
};

const damaged = (what: string): Unreadable =>
  new Unreadable(what, "Save it again from PulseView or sigrok-cli.");

type Members = Map<string, Member>;
type Device = Map<string, string>;

async function readSession(file: FileHandle, options: ReadOptions): Promise<Waveform> {
  const members = await zipMembers(file);
  const device = await readDevice(members);
  const sampleIntervalS = options.sampleIntervalS ?? intervalOf(device);
  const sampleBytes = Number(device.get("unitsize") ?? 1);
  if (!Number.isInteger(sampleBytes) || sampleBytes < 1 || sampleBytes * 8 > limits.waveformColumns)
    throw damaged(`its unitsize is not from 1 to ${limits.waveformColumns / 8}.`);

  const logic = chunksOf(members, device.get("capturefile") ?? "logic-1");
  // A device may name more probes than its samples have bits.
  const probes = numbered(device, "probe").filter(
    ({ number }) => logic.length > 0 && number <= 8 * sampleBytes,
  );
  const analog = numbered(device, "analog")
    .map(({ number, name }) => ({ name, chunks: chunksOf(members, `analog-1-${number}`) }))
    .filter(({ chunks }) => chunks.length > 0);
  const logicCount = probes.length > 0 ? sizeOf(logic) / sampleBytes : 0;
  const counts = [logicCount, ...analog.map(({ chunks }) => sizeOf(chunks) / FLOAT_BYTES)];
  const sampleCount = Math.floor(Math.max(...counts));
  if (sampleCount === 0 || (probes.length > 0 && logicCount < 1)) throw noSamples();
  checkLogicLength(sampleCount, sizeOf(logic));
  const fileBytes = (await file.stat()).size;
  const analogBytes = 8 * sampleCount * analog.length;
  checkExpansion(analogBytes, fileBytes, limits.sigrokPackingRatio);

  const unpacker = new BitsUnpacker(
    sampleBytes,
    probes.map(({ number }) => number - 1),
  );
  for await (const piece of piecesOf(probes.length > 0 ? logic : [])) {
    unpacker.push(piece);
    checkExpansion(analogBytes + unpacker.byteLength, fileBytes, limits.sigrokPackingRatio);
  }
  const channels: Channel[] = unpacker
    .finish()
    .map((bits, at) => ({ name: probes[at]?.name ?? "", unit: NO_UNIT, bits }));
  for (const { name, chunks } of analog)
    channels.push({ name, unit: "V", samples: await readFloats(chunks, sampleCount) });

  const notes =
    analog.length > 0 ? ["A sigrok session gives no unit; analog values are taken as volts."] : [];
  const waveform = { sampleCount, sampleIntervalS, startTimeS: 0, channels, notes };
  if (probes.length === 0 || logicCount >= sampleCount) return waveform;
  notes.push("The analog samples that come after the last logic sample are left out.");
  return slice(waveform, 0, Math.floor(logicCount));
}

/** The keys of the metadata's section [device 1]. */
async function readDevice(members: Members): Promise<Device> {
  const textOf = (name: string): Promise<string> => {
    const member = members.get(name);
    if (!member || member.size > MiB) throw damaged(`its ${name} is missing or too long.`);
    return text(member.pieces());
  };
  if (!/^[12]\b/.test(await textOf("version")))
    throw damaged("it is a sigrok session of a version other than 1 and 2.");
  const [, section = ""] = (await textOf("metadata")).split(/^[ \t]*\[device \d+\]/m);
  const pairs = section.split("\n").map((line) => line.split("="));
  return new Map(pairs.map(([key = "", ...value]) => [key.trim(), value.join("=").trim()]));
}

function intervalOf(device: Device): number {
  const [, digits, prefix = ""] =
    /^([\d.]+) *([kMG]?)(?:Hz)?$/i.exec(device.get("samplerate") ?? "") ?? [];
  const rateHz = shifted(Number(digits), 3 * ["", "k", "m", "g"].indexOf(prefix.toLowerCase()));
  if (rateHz > 0 && Number.isFinite(rateHz)) return 1 / rateHz;
  throw new Unreadable(
    "it states no sample rate.",
    "Give sampleIntervalS, the seconds from one sample to the next.",
    "sampleIntervalS",
  );
}

/** The channels that keys such as probe1 name. A channel with no name was off. */
function numbered(device: Device, key: "probe" | "analog"): { number: number; name: string }[] {
  const found = [...device].flatMap(([text, name]) => {
    const number = Number(new RegExp(`^${key}([1-9]\\d*)$`).exec(text)?.[1]);
    // GLib writes a leading blank as \s, and a backslash as two.
    return number && name
      ? [{ number, name: name.replace(/\\([s\\])/g, (_, mark) => (mark === "s" ? " " : "\\")) }]
      : [];
  });
  if (found.length > limits.waveformColumns)
    throw damaged(`it has more than ${limits.waveformColumns} channels.`);
  return found.sort((a, b) => a.number - b.number);
}

/** Version 1 has one member called `stem`; version 2 numbers its members from 1. */
function chunksOf(members: Members, stem: string): Member[] {
  const whole = members.get(stem);
  if (whole) return [whole];
  return [...members.keys()]
    .filter((name) => name.startsWith(`${stem}-`))
    .map((_, at) => {
      const chunk = members.get(`${stem}-${at + 1}`);
      if (!chunk) throw damaged(`its samples ${stem}-${at + 1} are missing.`);
      return chunk;
    });
}

const sizeOf = (chunks: Member[]): number => chunks.reduce((sum, { size }) => sum + size, 0);

async function* piecesOf(chunks: Member[]): AsyncGenerator<Buffer> {
  for (const chunk of chunks) yield* chunk.pieces();
}

/** A channel that ends early has missing samples up to `count`. */
async function readFloats(chunks: Member[], count: number): Promise<Float64Array> {
  const samples = new Float64Array(count);
  let [filled, rest]: [number, Buffer] = [0, Buffer.alloc(0)];
  for await (const piece of piecesOf(chunks)) {
    const bytes = rest.length > 0 ? Buffer.concat([rest, piece]) : piece;
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let at = 0;
    for (; at + FLOAT_BYTES <= bytes.length; at += FLOAT_BYTES)
      samples[filled++] = view.getFloat32(at, true);
    rest = bytes.subarray(at);
  }
  return samples.fill(NaN, filled);
}
