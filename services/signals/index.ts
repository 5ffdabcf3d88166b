export { readWaveform } from "./read/index.js";
export type { Channel, Waveform } from "./waveform.js";
