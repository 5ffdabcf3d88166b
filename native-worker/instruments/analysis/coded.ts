// A capture in memory, from its converter's codes to its values.
import {
  codesIn,
  scaler,
  type CaptureHeader,
  type Waveform,
} from "../../../services/signals/index.js";

/** A capture as it crosses to the thread, with every channel's codes in one piece. */
export interface CodedCapture {
  header: CaptureHeader;
  codes: Uint8Array;
}

export type CodedChannel = CaptureHeader["channels"][number] & {
  codes: ReturnType<typeof codesIn>;
};

export function channelsOf({ header, codes: bytes }: CodedCapture): CodedChannel[] {
  let offset = 0;
  return header.channels.map((channel) => {
    const codes = codesIn(bytes.subarray(offset), header.sampleCount, channel);
    offset += codes.byteLength;
    return { ...channel, codes };
  });
}

export function valuesOf(channel: CodedChannel): Float64Array {
  const values = new Float64Array(channel.codes.length);
  scaler(channel)(channel.codes, values, 0);
  return values;
}

export function waveformOf(capture: CodedCapture): Waveform {
  const { sampleCount, sampleIntervalS, startTimeS, notes } = capture.header;
  const channels = channelsOf(capture).map((channel) => {
    return { name: channel.name, unit: channel.unit, samples: valuesOf(channel) };
  });
  return { sampleCount, sampleIntervalS, startTimeS, notes, channels };
}
