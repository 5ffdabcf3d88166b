import type {
  AcquisitionAction,
  AcquisitionState,
  ChannelSettings,
  TimebaseSettings,
  TriggerSettings,
} from "../../../protocols/model/instruments.js";
import type { Coding } from "../../../services/signals/index.js";
import type { ScpiClient } from "../scpi/client.js";

export interface Setting<Value> {
  /** Undefined for a value that we have no name for. */
  read(scpi: ScpiClient): Promise<Value | undefined>;
  /** The commands that set the value; undefined for a value that the instrument does not have. */
  write(value: Value): string[] | undefined;
}

export type Table<Values> = { [Name in keyof Values]: Setting<Values[Name]> };

/** One channel of the acquisition that the instrument holds. */
export interface Trace {
  sampleCount: number;
  sampleIntervalS: number;
  startTimeS: number;
  coding: Coding;
  /** Asks for the codes. Must be run before the next channel is chosen. */
  codes(): AsyncIterable<Buffer>;
}

export interface Driver {
  /** No two drivers may speak to the same model. Both names come in capitals. */
  speaks(maker: string, model: string): boolean;
  /** Commands that are sent first on each connection. */
  setup: string[];
  channel(number: number): Table<Omit<ChannelSettings, "channel">>;
  timebase: Table<TimebaseSettings>;
  /** Some scopes keep a level and slope for each source. Setting the source makes it an edge trigger. */
  trigger(source: number): Table<TriggerSettings>;
  depthNeedsRunning?: true;
  actions: Record<AcquisitionAction, string[] | undefined>;
  state(scpi: ScpiClient): Promise<AcquisitionState>;
  /** For this long after `single`, "stopped" may still be the state from before it. */
  armingMs: number;
  /** Empties the error queue. */
  errors(scpi: ScpiClient): Promise<string[]>;
  trace(scpi: ScpiClient, channel: number, model: string): Promise<Trace>;
  /** Asks what the channel just traced measures: with a current probe, it is not volts. */
  unitQuery(channel: number): string;
  /** A PNG or a BMP. */
  screenshot(scpi: ScpiClient, model: string): Promise<Buffer>;
}
