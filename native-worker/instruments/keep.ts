import type { StoredCapture } from "../../protocols/operations/device.js";
import { captureHead } from "../../services/signals/index.js";
import type { Capture } from "./capture.js";
import { store, type DeviceCall } from "./device-call.js";
import type { Instrument } from "./instrument.js";

/** Stores a capture, and measures it meanwhile. */
export async function keep(
  instrument: Instrument,
  taken: Capture,
  call: DeviceCall,
): Promise<StoredCapture> {
  const { header, codes } = taken;
  const { sampleCount, sampleIntervalS, startTimeS, channels, notes } = header;
  const [dataFile, measurements] = await Promise.all([
    store(`${instrument.name}.capture`, [captureHead(header), ...codes], call),
    call.analyst.run("measure", taken, undefined, call.signal),
  ]);
  return {
    ...{ dataFile, sampleCount, sampleIntervalS, startTimeS },
    channels: channels.map(({ name }) => name),
    measurements,
    ...(notes.length > 0 && { notes }),
  };
}
