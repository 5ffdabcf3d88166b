// Decodes a bus in a waveform, and keeps the frames so that the next page or plot need not decode again.
import { LRUCache } from "lru-cache";
import { BrokerError } from "../../../protocols/errors.js";
import { limits } from "../../../protocols/limits.js";
import {
  busOptions,
  type Bus,
  type BusFrame,
  type BusOptions,
  type BusProtocol,
} from "../../../protocols/model/buses.js";
import type { Selection } from "../../../protocols/model/signals.js";
import { describeIssues } from "../../../protocols/runtime/json.js";
import { tidy } from "../numbers.js";
import type { Waveform } from "../waveform.js";
import { can } from "./can.js";
import type { Decoder } from "./decoder.js";
import { FrameList } from "./frame-list.js";
import { i2c } from "./i2c.js";
import { lin } from "./lin.js";
import { spi } from "./spi.js";
import { uart } from "./uart.js";
import { findChannels, wiresOf } from "./wires.js";

const decoders: { [P in BusProtocol]: Decoder<P> } = { uart, i2c, spi, can, lin };

export interface Decoded extends Pick<Decoder<BusProtocol>, "key" | "label"> {
  protocol: BusProtocol;
  /** Every option as it was used, whether given, found or by default. */
  options: Record<string, unknown>;
  channelNames: string[];
  clockHz: number | undefined;
  notes: string[];
  list: FrameList;
  frameAt(index: number): BusFrame;
}

const MANY_ERRORS = "Over a third of the frames have errors. Check that the options suit this bus.";

const kept = new LRUCache<string, Decoded>({
  max: 8,
  maxSize: limits.decodedBytes,
  sizeCalculation: ({ list }) => Math.max(1, list.byteLength),
});
/** Numbers stand for waveforms in the keys, so that kept frames keep no samples alive. */
const waveformNumbers = new WeakMap<Waveform, number>();
let waveformCount = 0;

/** On a bus of one wire, `channel` stands in for the option `rx`. */
export function decodeBus(
  waveform: Waveform,
  { protocol, options, channel }: Bus & Pick<Selection, "channel">,
): Decoded {
  const isOneWire = "rx" in busOptions[protocol].shape;
  const parsed = parseOptions(protocol, { ...(isOneWire && { rx: channel }), ...options });
  if (!waveformNumbers.has(waveform)) waveformNumbers.set(waveform, waveformCount++);
  const key = JSON.stringify([waveformNumbers.get(waveform), protocol, parsed]);
  const decoded = kept.get(key) ?? decode(waveform, protocol, parsed);
  kept.set(key, decoded);
  return decoded;
}

function parseOptions(protocol: BusProtocol, options: object): BusOptions<BusProtocol> {
  const schema = busOptions[protocol];
  const parsed = schema.safeParse(options);
  if (parsed.success) return parsed.data;
  throw new BrokerError("INVALID_ARGUMENT", `In options, ${describeIssues(parsed.error)}.`, {
    remedy: `The options of ${protocol} are ${Object.keys(schema.shape).join(", ")}.`,
  });
}

function decode<P extends BusProtocol>(
  waveform: Waveform,
  protocol: P,
  given: BusOptions<P>,
): Decoded {
  const decoder: Decoder<P> = decoders[protocol];
  const channels = findChannels(waveform, decoder, given);
  const { wires, thresholdV } = wiresOf(waveform, channels, given.thresholdV);
  const list = new FrameList();
  const { found, clockHz, notes = [] } = decoder.decode(wires, given, list.add);

  const names = Object.entries(channels).map(([line, { name }]) => [line, name] as const);
  const options = {
    ...given,
    ...Object.fromEntries(names),
    ...(thresholdV !== undefined && { thresholdV }),
    ...found,
  };
  const still = names.filter(([line]) => wires[line]?.bits.nextChange(0) === waveform.sampleCount);
  const isDoubtful = list.errorCount > Math.max(5, list.length / 3);
  return {
    protocol,
    key: decoder.key,
    label: decoder.label,
    options,
    channelNames: names.map(([, name]) => name),
    clockHz: clockHz && tidy(clockHz, 3),
    notes: [
      ...still.map(([, name]) => `${name} never changes level.`),
      ...notes,
      ...(isDoubtful ? [MANY_ERRORS] : []),
    ],
    list,
    frameAt: frameReader(list, decoder, options),
  };
}

function frameReader<P extends BusProtocol>(
  list: FrameList,
  decoder: Decoder<P>,
  options: BusOptions<P>,
): Decoded["frameAt"] {
  return (index) => {
    const flaw = list.flaw(index);
    return {
      timeS: Math.round(list.startS(index) * 1e12) / 1e12 + 0,
      ...decoder.fieldsOf(list.words(index), options),
      ...(flaw === "incomplete" ? { incomplete: true } : flaw && { error: flaw }),
    };
  };
}
