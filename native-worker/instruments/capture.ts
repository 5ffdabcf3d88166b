import { setTimeout as delay } from "node:timers/promises";
import { BrokerError } from "../../protocols/errors.js";
import type { Args } from "../../protocols/operations/index.js";
import {
  bytesPerCode,
  checkValueCount,
  type CaptureHeader,
  type Coding,
} from "../../services/signals/index.js";
import { tidy } from "../../services/signals/numbers.js";
import type { BenchCall } from "../plugin.js";
import { act, commandsFor, POLL_MS } from "./acquisition.js";
import { checkChannels, readSettings } from "./configure.js";
import { unitIn } from "./vendors/common.js";
import type { Trace } from "./vendors/driver.js";
import type { ConnectedInstrument } from "./identify.js";
import type { Instrument } from "./instrument.js";
import { wrongReply } from "./scpi/replies.js";

export interface Capture {
  header: CaptureHeader;
  codes: Buffer[];
}

type Request = Pick<Args<"device_capture">, "channels" | "mode" | "timeoutMs">;

export async function capture(
  instrument: Instrument,
  request: Request,
  call: BenchCall,
): Promise<Capture> {
  const channels = await instrument.checkedTurn(call.signal, async (scope) => {
    const chosen = await chooseChannels(scope, request.channels);
    await begin(scope, request, instrument.config.readOnly);
    return chosen;
  });
  if (request.mode !== "current") await awaitTrigger(instrument, request, call);
  return instrument.checkedTurn(call.signal, (scope) => readRecord(scope, channels, call));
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

async function begin(
  scope: ConnectedInstrument,
  { mode }: Request,
  readOnly: boolean,
): Promise<void> {
  if (mode === "force") commandsFor(scope, "force");
  if (mode !== "current") return void (await act(scope, "single"));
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
  for (let pauseMs = POLL_MS; ; pauseMs = Math.min(200, pauseMs * 1.2)) {
    const isLate = performance.now() > giveUpAt;
    const state = await instrument.turn(call.signal, async (scope) => {
      const found = await scope.driver.state(scope.scpi);
      // The force is repeated, since a scope ignores it while it fills the memory before the trigger.
      if (mode === "force" && found !== "stopped") scope.scpi.send(...commandsFor(scope, "force"));
      return found;
    });
    if (state === "stopped") return;
    if (isLate) break;
    await delay(pauseMs);
  }
  throw new BrokerError(
    "TIMEOUT",
    `No trigger came in ${timeoutMs} ms. The scope is still armed.`,
    {
      remedy:
        'Check the trigger\'s channel and level with device_status, wait longer, or use mode "force".',
    },
  );
}

async function readRecord(
  scope: ConnectedInstrument,
  channels: number[],
  call: BenchCall,
): Promise<Capture> {
  const { driver, scpi, identity, model } = scope;
  const codes: Buffer[] = [];
  const header: CaptureHeader = {
    ...{ sampleCount: 0, sampleIntervalS: 0, startTimeS: 0 },
    channels: [],
    notes: [],
    source: { identity, dialect: scope.dialect, settings: await readSettings(scope) },
  };
  for (const [at, channel] of channels.entries()) {
    const trace = await driver.trace(scpi, channel, model);
    Object.assign(header, checkedTiming(trace, channel, at === 0 ? undefined : header));
    const total = header.sampleCount * channels.length;
    checkValueCount(total);
    const unit = unitIn(await scpi.query(driver.unitQuery(channel)));

    let [bytes, clipped] = [0, 0];
    for await (const chunk of trace.codes()) {
      clipped += countClipped(chunk, bytes, trace.coding);
      bytes += chunk.length;
      codes.push(chunk);
      const done = at * header.sampleCount + Math.floor(bytes / bytesPerCode(trace.coding));
      call.progress({ done, total, message: `Reading channel ${channel}` });
    }
    header.channels.push({ name: `CH${channel}`, unit, ...trace.coding });
    if (clipped > 0)
      header.notes.push(
        `CH${channel} is clipped in ${clipped} samples: raise voltsPerDiv, or move offsetV.`,
      );
  }
  // Pages of two acquisitions would pass for one waveform.
  if ((await driver.state(scpi)) !== "stopped")
    throw wrongReply("began to run again while it was being read");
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

/** The codes at either end of the converter's range, in `chunk`, which begins `offset` bytes in. */
function countClipped(chunk: Buffer, offset: number, coding: Coding): number {
  const width = bytesPerCode(coding);
  const toUnsigned = coding.encoding.startsWith("i") ? 0x80 : 0;
  let count = 0;
  for (let at = (width - 1 + offset) % width; at < chunk.length; at += width) {
    const high = (chunk[at] as number) ^ toUnsigned;
    if ((high <= 1 || high === 0xff) && high !== coding.holeCode) count++;
  }
  return count;
}
