export { readWaveform } from "./formats/index.js";
export type { Channel, Waveform } from "./waveform.js";
