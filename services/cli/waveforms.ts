// The commands on waveforms. They work here, and need a stack only to fetch a stored waveform.
import { createWriteStream, existsSync } from "node:fs";
import { mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { z } from "zod";
import { BrokerError, hasCode, messageOf } from "../../protocols/errors.js";
import { isFileHandle } from "../../protocols/ids.js";
import { describeIssues } from "../../protocols/runtime/json.js";
import { bus, frameFilter, type Bus, type FrameFilter } from "../../protocols/model/buses.js";
import {
  readOptions,
  selection,
  type ReadOptions,
  type Selection,
} from "../../protocols/model/signals.js";
import { operationNamed, type Args } from "../../protocols/operations/index.js";
import { baseName } from "../../protocols/text/paths.js";
import { handleNamed } from "../client/library.js";
import { writeCsv } from "../signals/export-csv.js";
import { formatSi } from "../signals/format.js";
import { compareWithPicture, readWaveform, type Waveform } from "../signals/index.js";
import { analyse } from "../signals/analyses/index.js";
import { select } from "../signals/select.js";
import { withClient, type EndpointFlags } from "./connect.js";
import { frameLine, summaryLine } from "./frames.js";
import { comparisonTable, edgeTable, measurementTable } from "./figures.js";

export type WaveformFlags = EndpointFlags &
  ReadOptions &
  Selection &
  Partial<Bus> &
  FrameFilter & { reference?: string; json?: boolean; output?: string };

export async function measure(file: string, flags: WaveformFlags): Promise<void> {
  const { waveform, whole, name } = await load(file, flags);
  const result = await inFlags(() => analyse("data_measure", whole, flags, name));
  if (flags.json) return console.log(JSON.stringify(result));

  const { sampleCount, sampleIntervalS, startTimeS, channels } = result;
  const span = `${sampleCount} samples, ${formatSi(sampleIntervalS, "s", 6)} apart, from ${formatSi(startTimeS, "s", 6)}`;
  console.log(`${span}\n\n${measurementTable(channels)}`);
  tell(waveform.notes);
}

export async function edges(file: string, flags: WaveformFlags): Promise<void> {
  const args = argsOf("data_edges", { ...flags, dataFile: file });
  const { whole, name } = await load(file, flags);
  const result = await inFlags(() => analyse("data_edges", whole, args, name));
  if (flags.json) return console.log(JSON.stringify(result));
  console.log(edgeTable(result));
  tell(result.notes ?? []);
}

/** Whether `b` stays within the tolerance of `a`. */
export async function compare(a: string, b: string, flags: WaveformFlags): Promise<boolean> {
  const args = argsOf("data_compare", { ...flags, a, b });
  const all = { ...flags, channel: undefined, fromS: undefined, toS: undefined };
  const [first, second] = [await load(a, all), await load(b, all)];
  const { image, ...verdict } = await inFlags(() =>
    compareWithPicture(first.whole, second.whole, args, [first.name, second.name]),
  );
  const { output, json } = flags;
  if (output !== undefined)
    await writing(output, [a, b], () => writeFile(output, image.data, "base64"));
  console.log(json ? JSON.stringify(verdict) : comparisonTable(verdict));
  if (!json) tell(verdict.notes ?? []);
  return verdict.within;
}

export async function decode(file: string, flags: WaveformFlags): Promise<void> {
  const { address, id, error } = flags;
  const args = { ...parseFlags(busSelection, flags), limit: 10_000 };
  const filter = parseFlags(frameFilter, { address, id, error });
  const { whole, name } = await load(file, flags);
  for (let cursor = 0; ;) {
    const page = await analyse("data_decode", whole, { ...args, filter, cursor }, name);
    if (flags.json) console.log(JSON.stringify(page));
    else if (page.frames.length > 0) console.log(page.frames.map(frameLine).join("\n"));
    cursor = page.nextCursor;
    if (page.hasMore) continue;
    if (flags.json) return;
    console.error(summaryLine(page));
    return tell(page.notes ?? []);
  }
}

export async function plot(file: string, flags: WaveformFlags): Promise<void> {
  const args = parseFlags(busSelection.partial(), flags);
  const { waveform, whole, name } = await load(file, flags);
  const { image } = await analyse("data_plot", whole, args, name);
  const output = flags.output ?? name.replace(/(\.\w+)?$/, ".png");
  await writing(output, [file], () => writeFile(output, image.data, "base64"));
  console.log(output);
  tell(waveform.notes);
}

export async function csv(file: string, flags: WaveformFlags): Promise<void> {
  const { waveform } = await load(file, flags);
  const { output } = flags;
  tell(waveform.notes);
  if (output === undefined) return writeCsv(waveform, process.stdout);
  await writing(output, [file], () => writeCsv(waveform, createWriteStream(output)));
}

const tell = (notes: string[]): void =>
  notes.forEach((note) => console.error(`Note: ${withFlags(note)}`));

/** The reader names an operation's arguments; here they are flags. */
const withFlags = (text: string): string =>
  text.replace(
    /\b(sampleIntervalS|timeColumn|fromS|toS|offsetS|channelB|narrowerThanS|(?:decimal|segment|protocol)(?=:)|(?<=Give )channel)\b:?/g,
    (_, name: string) => `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`,
  );

const busSelection = bus.extend(selection.shape);

function parseFlags<Schema extends z.ZodType>(schema: Schema, flags: object): z.output<Schema> {
  const parsed = schema.safeParse(flags);
  if (parsed.success) return parsed.data;
  throw new BrokerError("INVALID_ARGUMENT", `${withFlags(describeIssues(parsed.error))}.`, {
    remedy: "Add --help to see how it is used.",
  });
}

const argsOf = <N extends "data_edges" | "data_compare">(name: N, flags: object): Args<N> =>
  parseFlags(operationNamed(name).input.strip(), flags) as Args<N>;

/** `waveform` is the part of `whole` that the flags select. */
async function load(
  file: string,
  flags: WaveformFlags,
): Promise<{ waveform: Waveform; whole: Waveform; name: string }> {
  const options = parseFlags(readOptions, flags);
  return inFlags(async () => {
    const handle = isFileHandle(file) ? file : await inLibrary(file, flags);
    const { waveform, name } = handle
      ? await loadStored(handle, flags)
      : { waveform: await readWaveform(file, options), name: baseName(file) };
    return { waveform: select(waveform, flags), whole: waveform, name };
  });
}

/** Rewords the errors of `work` for someone who gave flags. */
async function inFlags<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (thrown) {
    if (!hasCode(thrown, "BAD_FILE", "INVALID_ARGUMENT")) throw thrown;
    const message = thrown.code === "BAD_FILE" ? thrown.message : withFlags(thrown.message);
    throw new BrokerError(thrown.code, message, { remedy: withFlags(thrown.remedy) });
  }
}

/** With no stack to ask, a missing file is only that. */
async function inLibrary(name: string, flags: WaveformFlags): Promise<string | undefined> {
  if (existsSync(name)) return undefined;
  return withClient(flags, (client) => handleNamed(client, name)).catch((thrown: unknown) => {
    if (hasCode(thrown, "INVALID_ARGUMENT")) throw thrown;
    return undefined;
  });
}

function loadStored(
  handle: string,
  flags: WaveformFlags,
): Promise<{ waveform: Waveform; name: string }> {
  return withClient(flags, async ({ files }) => {
    const name = baseName((await files.info(handle)).name);
    const folder = await mkdtemp(join(tmpdir(), "scopebus-"));
    try {
      await files.getFile(handle, join(folder, "copy"));
      return { waveform: await readWaveform(join(folder, "copy"), { ...flags, name }), name };
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  });
}

async function writing(
  output: string,
  inputs: string[],
  write: () => Promise<void>,
): Promise<void> {
  const failed = (why: string): BrokerError =>
    new BrokerError("BAD_FILE", `Cannot write ${output}: ${why}.`, {
      remedy: "Give another --output.",
    });
  const [to, ...from] = await Promise.all(
    [output, ...inputs].map((path) => realpath(path).catch(() => path)),
  );
  if (from.some((path) => path === to)) throw failed("it is the waveform itself");
  await write().catch((thrown: unknown) => {
    // The output may be a pipe, whose reader has had enough.
    if ((thrown as NodeJS.ErrnoException).code !== "EPIPE") throw failed(messageOf(thrown));
  });
}
