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
  write(value: Value, scpi: ScpiClient): Commands | Promise<Commands>;
}

type Commands = string[] | undefined;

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

/** Some scopes keep a level for each source, or join the slope to another setting. */
export type TriggerChoice = Pick<TriggerSettings, "type" | "channel" | "slope">;

export type TriggerTable = Table<Pick<TriggerSettings, "channel" | "slope" | "levelV">> &
  Partial<Table<Pick<TriggerSettings, "upperLevelV" | "narrowerThanS" | "widerThanS">>>;

/** The fields of the answer to *IDN?, in capitals. */
export interface Identity {
  maker: string;
  model: string;
  firmware: string;
}

export interface Dialect {
  /** Whether a source says that this model takes these commands. No model fits two dialects. */
  fits(identity: Identity): boolean;
  /** A bench's configuration may also ask for a driver for a model that does not fit. */
  driverFor(identity: Identity): Driver;
}

export interface Driver {
  /** Only for a model whose number does not end with it. */
  channelCount?: number;
  /** The width of the screen. */
  divisions: number;
  /** The least time from one command to the next. */
  commandGapMs?: number;
  /** Commands that are sent first on each connection. */
  setup: string[];
  channel(number: number): Table<Omit<ChannelSettings, "channel">>;
  timebase: Table<TimebaseSettings>;
  triggerType: Setting<TriggerSettings["type"]>;
  /** Undefined for a type that the model does not have. */
  trigger(choice: TriggerChoice): TriggerTable | undefined;
  sweep: Setting<TriggerSettings["sweep"]>;
  /** The settings that the scope ignores unless it runs in auto or normal sweep. */
  needsRunning?: (keyof TimebaseSettings)[];
  actions: Record<AcquisitionAction, string[]>;
  state(scpi: ScpiClient): Promise<AcquisitionState>;
  /** For this long after `single`, "stopped" may still be the state from before it. */
  armingMs: number;
  /** Clears the sign that `hasTriggered` reads, where arming does not. */
  forgetTrigger?(scpi: ScpiClient): unknown;
  /** Of a scope that was armed and has stopped: whether a trigger stopped it. It may say so only once. */
  hasTriggered(scpi: ScpiClient): Promise<boolean>;
  /** Empties the error queue. */
  errors(scpi: ScpiClient): Promise<string[]>;
  trace(scpi: ScpiClient, channel: number): Promise<Trace>;
  /** Asks what the channel just traced measures: with a current probe, it is not volts. */
  unitQuery(channel: number): string;
  /** The sample rate and the most samples that a record can have, to check a trace against. */
  sampling(scpi: ScpiClient): Promise<{ rateHz?: number; depth?: number | undefined }>;
  /** The scope's own measurement of what it holds, or undefined if it has none. */
  measure(scpi: ScpiClient, channel: number, end: "min" | "max"): Promise<number | undefined>;
  /** A PNG or a BMP. */
  screenshot(scpi: ScpiClient): Promise<Buffer>;
}
