export { analyse, spanOf } from "./analyses/index.js";
export { compare, compareWithPicture, type CompareOptions } from "./compare/index.js";
export { writeCsv } from "./export-csv.js";
export { captureHead, type CaptureHeader, type Coding } from "./formats/capture.js";
export { bytesPerCode } from "./formats/codes.js";
export { readWaveform } from "./formats/index.js";
export { checkValueCount, Unreadable } from "./formats/problems.js";
export { select } from "./select.js";
export { bytesOf, isLogic, valueAt, type Channel, type Waveform } from "./waveform.js";
