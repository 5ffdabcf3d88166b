import { setTimeout as delay } from "node:timers/promises";
import { BrokerError } from "../../protocols/errors.js";
import type { Args } from "../../protocols/operations/index.js";
import { bytesPerCode, checkValueCount, type CaptureHeader } from "../../services/signals/index.js";
import { tidy } from "../../services/signals/numbers.js";
import type { BenchCall } from "../plugin.js";
import { act, nextPauseMs, POLL_MS } from "./acquisition.js";
import { CodeCounts } from "./code-counts.js";
import { checkChannels, readSettings } from "./configure.js";
import { checkLength, checkVolts, type Screen } from "./cross-check.js";
import { unitIn } from "./vendors/common.js";
import type { Trace } from "./vendors/driver.js";
import type { ConnectedInstrument } from "./identify.js";
import type { Instrument } from "./instrument.js";
import type { InstrumentConfig } from "./settings.js";
import { wrongReply } from "./scpi/replies.js";

export interface Capture {
  header: CaptureHeader;
  codes: Buffer[];
}

type Request = Pick<Args<"device_capture">, "channels" | "mode" | "timeoutMs">;

const HELD_NOTE =
  "This record triggered before this call, and nobody had read it. Capture again for a new one.";

export async function capture(
  instrument: Instrument,
  request: Request,
  call: BenchCall,
): Promise<Capture> {
  const { config, unread } = instrument;
  const [channels, wasHeld] = await instrument.checkedTurn(
    call.signal,
    async (scope) =>
      [
        await chooseChannels(scope, request.channels),
        await begin(instrument, scope, request),
      ] as const,
  );
  const isFresh = request.mode !== "current" && !wasHeld;
  if (isFresh) {
    await awaitTrigger(instrument, request, call).catch((thrown: unknown) => {
      unread.markMissed();
      throw thrown;
    });
  }
  const record = await instrument
    .checkedTurn(call.signal, (scope) => readRecord(scope, channels, { ...config, isFresh }, call))
    .catch((thrown: unknown) => {
      unread.markFailedRead();
      throw thrown;
    });
  unread.forget();
  if (wasHeld) record.header.notes.unshift(HELD_NOTE);
  return record;
}

async function chooseChannels(
  scope: ConnectedInstrument,
  wanted: number[] | undefined,
): Promise<number[]> {
  checkChannels(scope, wanted ?? []);
  const enabled: number[] = [];
  for (const channel of new Set(wanted ?? scope.channels)) {
    if (await scope.driver.channel(channel).enabled.read(scope.scpi)) enabled.push(channel);
  }
  const off = wanted?.find((channel) => !enabled.includes(channel));
  if (off === undefined && enabled.length > 0) return enabled;
  throw new BrokerError(
    "INVALID_ARGUMENT",
    `${off === undefined ? "Every channel" : `Channel ${off}`} is off.`,
    {
      remedy: `Turn it on with device_configure: channels [{ "channel": ${off ?? 1}, "enabled": true }].`,
    },
  );
}

/** Arms or stops the scope, unless it holds a record that nobody has read. Gives whether it does. */
async function begin(
  { config, unread }: Instrument,
  scope: ConnectedInstrument,
  { mode, timeoutMs }: Request,
): Promise<boolean> {
  if (mode === "current") await stop(scope, config.readOnly);
  else if (await unread.settle(scope, timeoutMs)) return true;
  else await unread.act(scope, "single");
  return false;
}

async function stop(scope: ConnectedInstrument, readOnly: boolean): Promise<void> {
  if ((await scope.driver.state(scope.scpi)) === "stopped") return;
  if (!readOnly) return void (await act(scope, "stop"));
  throw new BrokerError(
    "FORBIDDEN",
    "The scope is running, and a read-only one may not be stopped.",
    {
      remedy: "Have someone stop it at the bench, then capture again.",
    },
  );
}

/** Each poll is a turn of its own, so that others can ask the state, or force a trigger. */
async function awaitTrigger(
  instrument: Instrument,
  { mode, timeoutMs }: Request,
  call: BenchCall,
): Promise<void> {
  const giveUpAt = performance.now() + timeoutMs;
  call.progress({ done: 0, message: "Waiting for a trigger" });
  for (let pauseMs = POLL_MS; ; pauseMs = nextPauseMs(pauseMs)) {
    const isLate = performance.now() > giveUpAt;
    const record = await instrument.turn(call.signal, async (scope) => {
      const found = await instrument.unread.look(scope);
      // The force is repeated, since a scope ignores it while it fills the memory before the trigger.
      if (mode === "force" && found === "awaited") await instrument.unread.act(scope, "force");
      return found;
    });
    if (record === "held") return;
    if (record === "none") {
      throw new BrokerError("INSTRUMENT_ERROR", "The scope was stopped before any trigger came.", {
        remedy: "Nothing was stored. Someone may have pressed Stop on its panel; capture again.",
      });
    }
    if (isLate) break;
    await delay(pauseMs);
  }
  throw new BrokerError(
    "TIMEOUT",
    `No trigger came in ${timeoutMs} ms. The scope is still armed.`,
    {
      remedy:
        'Check the trigger\'s channel and level with device_status, or use mode "force". The next device_capture returns any record that has triggered meanwhile.',
    },
  );
}

async function readRecord(
  scope: ConnectedInstrument,
  channels: number[],
  { crossCheck, readOnly, isFresh }: InstrumentConfig & { isFresh: boolean },
  call: BenchCall,
): Promise<Capture> {
  const { driver, scpi, identity } = scope;
  const counted = new Map<number, CodeCounts>();
  let screen: Screen | undefined;
  const codes: Buffer[] = [];
  const header: CaptureHeader = {
    ...{ sampleCount: 0, sampleIntervalS: 0, startTimeS: 0 },
    channels: [],
    notes: [],
    source: { identity, dialect: scope.dialect, settings: await readSettings(scope) },
  };
  for (const [at, channel] of channels.entries()) {
    const trace = await driver.trace(scpi, channel);
    Object.assign(header, checkedTiming(trace, channel, at === 0 ? undefined : header));
    const total = header.sampleCount * channels.length;
    checkValueCount(total);
    if (crossCheck) screen ??= await checkLength(scope, header, isFresh);
    const unit = unitIn(await scpi.query(driver.unitQuery(channel)));

    const counts = new CodeCounts(trace.coding);
    counted.set(channel, counts);
    // One buffer, since each of a socket's many small chunks would later cost a write of its own.
    const all = Buffer.alloc(header.sampleCount * bytesPerCode(trace.coding));
    codes.push(all);
    let filled = 0;
    for await (const chunk of trace.codes()) {
      counts.add(chunk);
      filled += chunk.copy(all, filled);
      const done = at * header.sampleCount + counts.samples;
      call.progress({ done, total, message: `Reading channel ${channel}` });
    }
    header.channels.push({ name: `CH${channel}`, unit, ...trace.coding });
    if (counts.clipped > 0)
      header.notes.push(
        `CH${channel} is clipped in ${counts.clipped} samples: raise voltsPerDiv, or move offsetV.`,
      );
  }
  // Pages of two acquisitions would pass for one waveform.
  if ((await driver.state(scpi)) !== "stopped")
    throw wrongReply("began to run again while it was being read");
  // A measurement shows on the screen, which is a change that a read-only scope is spared.
  if (screen && !readOnly)
    for (const [channel, counts] of counted) await checkVolts(scope, channel, counts, screen);
  return { header, codes };
}

type Timing = Pick<Trace, "sampleCount" | "sampleIntervalS" | "startTimeS">;

function checkedTiming(trace: Trace, channel: number, others: Timing | undefined): Timing {
  const { sampleCount, coding } = trace;
  const [sampleIntervalS, startTimeS] = [tidy(trace.sampleIntervalS), tidy(trace.startTimeS)];
  const isSound =
    Number.isInteger(sampleCount) &&
    [sampleCount, sampleIntervalS, Math.abs(coding.perCode)].every((value) => value > 0) &&
    [sampleIntervalS, startTimeS, coding.perCode, coding.offset].every(Number.isFinite);
  if (!isSound) throw wrongReply(`holds no acquisition on channel ${channel}`);
  const agrees =
    !others ||
    (others.sampleCount === sampleCount &&
      others.sampleIntervalS === sampleIntervalS &&
      Math.abs(others.startTimeS - startTimeS) < sampleIntervalS);
  if (!agrees)
    throw wrongReply(`has other times for channel ${channel} than for the rest; capture it alone`);
  return others ?? { sampleCount, sampleIntervalS, startTimeS };
}
