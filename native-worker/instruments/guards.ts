// What an instrument's configuration, or the work that it is in the middle of, forbids.
import { BrokerError } from "../../protocols/errors.js";
import type { Instrument } from "./instrument.js";

export function checkWritable({ name, config }: Instrument): void {
  if (!config.readOnly) return;
  throw new BrokerError("FORBIDDEN", `The instrument ${name} is read-only on this bench.`, {
    remedy: 'You may use device_status, device_screenshot, and device_capture with mode "current".',
  });
}

export function checkNotCapturing({ name, isCapturing }: Instrument): void {
  if (!isCapturing) return;
  throw new BrokerError("BENCH_BUSY", `The instrument ${name} is in the middle of a capture.`, {
    remedy:
      'Wait for it, cancel it, or force its trigger with device_acquisition. The action "stop" cancels a capture that has until.',
  });
}

/** Does work of many turns, during which no other call may change the instrument. */
export async function occupy<T>(instrument: Instrument, work: () => Promise<T>): Promise<T> {
  checkNotCapturing(instrument);
  instrument.isCapturing = true;
  try {
    return await instrument.during(work);
  } finally {
    instrument.isCapturing = false;
  }
}

export function checkRaw({ name, config }: Instrument, command: string): void {
  if (!config.allowRawScpi) {
    throw new BrokerError("FORBIDDEN", `Raw SCPI is off for the instrument ${name}.`, {
      remedy:
        "Use the other device_* operations, or set allowRawScpi for it in the bench's configuration.",
    });
  }
  if (/^[ -~]+$/.test(command)) return;
  throw new BrokerError("INVALID_ARGUMENT", "command must be one line of printable ASCII.", {
    remedy: "Part several commands with semicolons.",
  });
}
