export interface Channel {
  name: string;
  /** Without a prefix: millivolts in a file are volts here. */
  unit: string;
  /** NaN where a sample is missing, and ±Infinity where it was over range. */
  samples: Float64Array;
}

export interface Waveform {
  sampleCount: number;
  /** The mean, where the samples are not evenly spaced. */
  sampleIntervalS: number;
  startTimeS: number;
  /** Each sample's time, only where they are not evenly spaced. */
  timesS?: Float64Array | undefined;
  channels: Channel[];
  /** What the reader assumed or left out, for the user to see. */
  notes: string[];
}
