// data_decode: the frames that a call asks for, a page of them, and a summary of them all.
import { BrokerError } from "../../../protocols/errors.js";
import { limits } from "../../../protocols/limits.js";
import type { BusFrame, BusSummary, FrameFilter } from "../../../protocols/model/buses.js";
import type { Args, Result } from "../../../protocols/operations/index.js";
import { isError, MISSING } from "../decoders/decoder.js";
import { decodeBus, type Decoded } from "../decoders/index.js";
import { shorten } from "../format.js";
import type { Waveform } from "../waveform.js";

type Query = Omit<Args<"data_decode">, "dataFile">;

/** These two keep a summary under 1 KB. */
const [BUSIEST, BEGINS_CHARS] = [8, 160];

/** The whole waveform is decoded, so that a span which begins inside a frame garbles nothing. */
export function listFrames(waveform: Waveform, query: Query): Result<"data_decode"> {
  const decoded = decodeBus(waveform, query);
  const { list, options } = decoded;
  const notes = [...waveform.notes, ...decoded.notes];
  const matches = matcher(decoded, query.filter ?? {});
  // A bound that is a frame's time must take that frame, however either was rounded.
  const [fromS, toS] = [(query.fromS ?? -Infinity) - 1e-12, (query.toS ?? Infinity) + 1e-12];
  const tally = new Tally(decoded);
  const frames: BusFrame[] = [];
  let pageBytes = 0;
  for (let index = 0; index < list.length && list.startS(index) <= toS; index++) {
    if (list.startS(index) < fromS || !matches(index)) continue;
    if (
      tally.count >= query.cursor &&
      frames.length < query.limit &&
      pageBytes < limits.pageBytes
    ) {
      frames.push(decoded.frameAt(index));
      pageBytes += JSON.stringify(frames.at(-1)).length;
    }
    tally.add(index);
  }
  const nextCursor = query.cursor + frames.length;
  return {
    summary: tally.summary(),
    options,
    frames,
    total: tally.count,
    nextCursor,
    hasMore: nextCursor < tally.count,
    ...(notes.length > 0 && { notes }),
  };
}

function matcher(
  { protocol, key, list }: Decoded,
  filter: FrameFilter,
): (index: number) => boolean {
  const foreign = (["address", "id"] as const).find(
    (name) => filter[name] !== undefined && name !== key,
  );
  if (foreign) {
    throw new BrokerError("INVALID_ARGUMENT", `A frame of ${protocol} has no ${foreign}.`, {
      remedy: `Filter by ${key ? `${key} or ` : ""}error.`,
    });
  }
  const [wanted, { error }] = [key && filter[key], filter];
  return (index) => {
    if (wanted !== undefined && list.firstWord(index) !== wanted) return false;
    if (error === undefined) return true;
    const flaw = list.flaw(index);
    return error === flaw || error === isError(flaw);
  };
}

class Tally {
  readonly #decoded: Decoded;
  readonly #errors: BusSummary["errors"] = {};
  readonly #byKey = new Map<number, { frames: number; errors: number }>();
  readonly #first: BusFrame[] = [];
  #last = 0;
  #firstErrorS: number | undefined;
  #incomplete = 0;
  count = 0;

  constructor(decoded: Decoded) {
    this.#decoded = decoded;
  }

  add(index: number): void {
    const { list, key, frameAt } = this.#decoded;
    if (this.count++ < (key ? BUSIEST : BEGINS_CHARS)) this.#first.push(frameAt(index));
    this.#last = index;
    const flaw = list.flaw(index);
    if (flaw === "incomplete") this.#incomplete++;
    if (isError(flaw)) {
      this.#errors[flaw] = (this.#errors[flaw] ?? 0) + 1;
      this.#firstErrorS ??= frameAt(index).timeS;
    }
    const word = key ? list.firstWord(index) : MISSING;
    if (word === MISSING) return;
    const counts = this.#byKey.get(word) ?? { frames: 0, errors: 0 };
    if (counts.frames++ === 0) this.#byKey.set(word, counts);
    if (isError(flaw)) counts.errors++;
  }

  summary(): BusSummary {
    const { key, clockHz, frameAt, label } = this.#decoded;
    const [first] = this.#first;
    return {
      frames: this.count,
      ...(first && { firstS: first.timeS, lastS: frameAt(this.#last).timeS }),
      errors: this.#errors,
      ...(this.#firstErrorS !== undefined && { firstErrorS: this.#firstErrorS }),
      ...(this.#incomplete > 0 && { incomplete: this.#incomplete }),
      ...(clockHz && { clockHz }),
      ...(key && {
        distinct: this.#byKey.size,
        busiest: [...this.#byKey]
          .sort(([, a], [, b]) => b.frames - a.frames)
          .slice(0, BUSIEST)
          .map(([word, counts]) => ({ [key]: word, ...counts })),
      }),
      begins: shorten(textOf(this.#first) ?? this.#first.map(label).join(", "), BEGINS_CHARS),
    };
  }
}

/** The frames' values as text, if nearly all of them are characters. */
function textOf(frames: BusFrame[]): string | undefined {
  const characters = String.fromCharCode(...frames.map(({ value = 0 }) => value));
  const text = characters.replace(/[^ -~\t\r\n]/g, "");
  return text.length >= 0.9 * characters.length
    ? characters.replace(/[^ -~\t\r\n]/g, ".")
    : undefined;
}
